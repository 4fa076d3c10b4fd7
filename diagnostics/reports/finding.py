"""A diagnosis in a form that can be stored, with what its cause may have in common with other apps'."""

from datetime import timedelta

from diagnostics import context
from diagnostics.analysis.catalogue import Trait, has_trait, kind_of
from diagnostics.engine import explain
from diagnostics.fixes.plan import FixPlan
from diagnostics.model.base import Model
from diagnostics.model.diagnosis import Cause, Change, Diagnosis
from diagnostics.reports.blamed_commits import BlamedCommit, blamed_commits
from diagnostics.text.words import code
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revision_label, revisions_of

_RECENT = timedelta(hours=1)


class CommonCause(Model):
    """Apps whose findings have the same key suffer from one cause."""

    key: str
    words: str
    """Completes "These apps…"."""
    outage: bool = False
    """Something that they all rely on is down, and none of them is at fault."""


class Finding(Model):
    """A diagnosis as an incident stores it."""

    diagnosis: Diagnosis
    """Without its fixes, which would lose their steps when stored."""
    plans: tuple[FixPlan, ...] = ()
    commons: tuple[CommonCause, ...] = ()
    blamed: tuple[BlamedCommit, ...] = ()

    @property
    def lead(self) -> Cause | None:
        return next((cause for cause in self.diagnosis.causes if not cause.harmless), None)

    @property
    def outage(self) -> CommonCause | None:
        return next((common for common in self.commons if common.outage), None)

    @property
    def concealed(self) -> list[Cause]:
        """The faults that can last while Argo CD says Healthy."""
        return [c for c in self.diagnosis.causes if has_trait(c, Trait.HIDES_BEHIND_HEALTHY) and not c.harmless]


def explain_with_last_deploy(facts: Facts) -> Diagnosis:
    """For an alert, which may be about a healthy app."""
    diagnosis = explain(facts)
    return diagnosis.but(last_deploy=diagnosis.last_deploy or context.last_deploy(facts))


def finding_of(facts: Facts, diagnosis: Diagnosis) -> Finding:
    plans = tuple(fix for fix in diagnosis.fixes if isinstance(fix, FixPlan))
    finding = Finding(diagnosis=diagnosis.but(fixes=()), plans=plans, blamed=blamed_commits(facts, diagnosis))
    if (cause := finding.lead) is None:
        return finding
    scene = facts.of(cause.app)
    outage = _outage(scene, cause)
    commons = [outage] if outage else _same_change(scene, cause)
    # A parent and its child are one incident.
    home = scene.snapshot.app
    words = f"are held up by one fault, in {code(home.label)}"
    commons.append(CommonCause(key=f"app {home.instance} {home.qualified} {cause.id}", words=words))
    return finding.but(commons=tuple(commons))


def _outage(facts: Facts, cause: Cause) -> CommonCause | None:
    kind = kind_of(cause)
    what, words = kind.outage(facts, cause) if kind and kind.outage else ("", "")
    return CommonCause(key=f"{cause.id} {what}", words=words, outage=True) if what else None


def _same_change(facts: Facts, cause: Cause) -> list[CommonCause]:
    """A blamed change is enough. Any other revision must be new, and give the same cause in the same chart or set."""
    app, before = facts.app, _revisions_before(facts)
    commons: list[CommonCause] = []
    for source, revision, old in zip(app.sources, app.revisions, before or app.revisions, strict=False):
        origin = f"{source.text('repoURL')} {source.text('chart')}"
        what = f"the chart {code(source.text('chart'))} " * bool(source["chart"]) + revision_label([revision])
        if (change := cause.blamed_deploy) and any(each.after == revision for each in change.ranges):
            commons[:0] = _same_blame(change, f"change {origin} {revision}", what, is_chart=bool(source["chart"]))
        family = "chart" if source["chart"] else app.application_set
        if family and (revision != old or before == []):
            key = f"alike {origin} {revision} {family} {cause.id}"
            commons.append(CommonCause(key=key, words=f"fail alike since they moved to {what}"))
    return commons


def _same_blame(change: Change, key: str, what: str, *, is_chart: bool) -> list[CommonCause]:
    """A chart's version is one change. A commit that many apps deploy may bring a different fault to each."""
    if is_chart:
        return [CommonCause(key=key, words=f"broke with {what}")]
    return [
        CommonCause(
            key=f"{key} {value.path.rpartition('.')[2] or value.object} {value.after}",
            words=f"broke with the same change, in the deploy of {what}",
        )
        for value in change.values[:1]
    ]


def _revisions_before(facts: Facts) -> list[str] | None:
    """Empty for an app that is new. None when today's revisions have run for long, and so explain nothing."""
    app = facts.app
    for deploy in reversed(app.deploys):
        if revisions_of(deploy) != app.revisions:
            return revisions_of(deploy)
        if facts.now - (deploy.time("deployedAt") or facts.now) > _RECENT:
            return None
    return []
