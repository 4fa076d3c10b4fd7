"""Whether a sync of a revision would fail, and why."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from diagnostics.analysis.catalogue import stage_of
from diagnostics.analysis.phases import reported
from diagnostics.analysis.unseen import HIDDEN_CHILDREN, unseen_reads
from diagnostics.checks import CHECKS
from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.outcomes import NotChecked
from diagnostics.checks.common.revisions import Revisions, base_revisions, possible_revisions
from diagnostics.checks.common.rewording import before_a_sync
from diagnostics.checks.objects.absent import defined_kind
from diagnostics.checks.objects.project import PROJECT_RULES
from diagnostics.checks.objects.source import explained_by_settings, is_unknown_revision, render_failure
from diagnostics.checks.runs.in_git import BEHIND, UNMERGED, RevisionInGit
from diagnostics.model.check import CheckFinding, CheckQuery, CheckReport, ObjectChange, Outlook
from diagnostics.model.snapshot import Outcome, Topic
from diagnostics.rules.argo_cd.projects import project_conditions
from diagnostics.text.words import sentences
from diagnostics.views.facts import TREE, Facts

RUNNING_PROGRAMS = "Whether images can be pulled, and whether the programs start and stay up."
NEEDS_KUBERNETES = "Absent kinds and namespaces, quotas, Pod Security, nodes, and objects outside the app."
SECRET_VALUES = "The values in its Secrets, which Argo CD hides."
_ACTIONS: dict[str, Literal["create", "update", "prune"]] = {"create": "create", "update": "update", "prune": "prune"}
_ESSENTIAL = (Topic.TREE, Topic.DRY_RUN)
_WORST_FIRST = list(Outlook)


class _Judged(NamedTuple):
    findings: list[CheckFinding]
    not_checked: list[str]
    reason: str = ""
    """Why it could not be checked."""


def report_check(facts: Facts, query: CheckQuery) -> CheckReport:
    """Raises InputError for a revision that is malformed, or that fits none of the app's sources or several."""
    # One after the other: both end during the render, which then needs no new connection.
    if facts.look(TREE).outcome is Outcome.FOUND:
        facts.look(PROJECT_RULES)
    candidate = _candidate(facts, query)
    judged, base = _judge(candidate), base_revisions(facts.app, candidate.revisions)
    reason = judged.reason or _incomplete(facts)
    unseen = [*_unseen(facts), *facts.left_out, *facts.broken_rules]
    git, known = RevisionInGit(candidate, query, base), _faults_of(facts, [base], judged.findings)
    new = [each for each in judged.findings if _identity(each) not in known]
    outdated = _faults_of(facts, git.starts, new) if new else set()
    own = git.traced(git.excused(_merged(each for each in new if _identity(each) not in outdated)))
    behind = [BEHIND] if any(_identity(each) in outdated for each in new) else []
    unmerged = behind or ([UNMERGED] if query.is_behind else [])
    # A mere suspicion about what has been running all along is no news.
    existing = _merged(each for each in judged.findings if _identity(each) in known and not each.doubt)
    if candidate.error and not (own or reason):
        reason = "It does not render, and neither does the app without this change."
        reason = "It does not render, as was so where its branch began. Rebase it." if behind else reason
    outlooks = [*(each.outlook for each in own), Outlook.COULD_NOT_CHECK if reason else Outlook.NO_FAULT_FOUND]
    return CheckReport(
        app=facts.snapshot.app,
        cluster=facts.app.cluster,
        namespace=facts.app.destination_namespace,
        taken_at=facts.now,
        link=facts.snapshot.link,
        revision=query.revision,
        revisions=candidate.revisions,
        base=base,
        outlook=min(outlooks, key=_WORST_FIRST.index),
        reason=reason,
        findings=own,
        existing=existing,
        changes=tuple(
            ObjectChange(ref=each.ref, action=_ACTIONS[each.action], defines=defined_kind(each))
            for each in git.own_changes()
        ),
        not_checked=tuple(
            dict.fromkeys([*unmerged, *git.unseen, *judged.not_checked, *(unseen if candidate.manifests else ())])
        ),
    )


def _candidate(facts: Facts, query: CheckQuery) -> Candidate:
    """A commit is looked for in one of the app's repositories after the other."""
    for revisions in possible_revisions(facts.app, query):
        if not is_unknown_revision(candidate := Candidate(facts, revisions)):
            break
    return candidate


def _judge(candidate: Candidate) -> _Judged:
    facts = candidate.facts
    if blocked := next(project_conditions(facts), None):
        return _Judged([], [], sentences("No revision of this app can be synced.", blocked.summary, blocked.advice))
    if candidate.error:
        found = render_failure(candidate)
        if isinstance(found, str):
            return _Judged([], [], found)
        return _Judged([found], ["All else, until it renders."], "It did not render." if found.doubt else "")
    # The tree proves which cluster is the app's, so no read of Kubernetes starts without it.
    for reading in (candidate.reading, facts.look(TREE)):
        if reading.outcome is not Outcome.FOUND:
            return _Judged([], [], sentences(f"Could not read {reading.read.topic.traits.subject}.", reading.detail))
    judged = _Judged([], [])
    for check in CHECKS:
        with reported(facts, check.__name__):
            for each in check(candidate):
                if isinstance(each, NotChecked):
                    judged.not_checked.append(each.text)
                else:
                    judged.findings.append(each)
    judged.findings[:] = explained_by_settings(candidate, judged.findings)
    if any(each.ref.kind == "Secret" for each in candidate.declared):
        judged.not_checked.append(SECRET_VALUES)
    if any(each.template for each in candidate.applied):
        judged.not_checked.append(RUNNING_PROGRAMS)
    return judged


def _unseen(facts: Facts) -> list[str]:
    """Without Kubernetes access, it names what was not judged in place of each read."""
    unasked = (each for each in facts.asked.values() if each.outcome is Outcome.NOT_ASKED and each.detail)
    why = next((each.detail for each in unasked if each.read.topic.traits.through_kubernetes), "")
    return [sentences(NEEDS_KUBERNETES, why) if why and each.endswith(why) else each for each in unseen_reads(facts)]


def _incomplete(facts: Facts) -> str:
    """Set where asking again, or as someone who sees more, could well find a fault."""
    missed = (each for each in facts.asked.values() if each.missed and each.read.topic in _ESSENTIAL)
    lacks = (sentences(f"Could not read {each.read.topic.traits.subject}.", each.detail) for each in missed)
    return next(lacks, "") or next(iter(facts.broken_rules), "") or HIDDEN_CHILDREN * facts.snapshot.hides_children


def _faults_of(facts: Facts, bases: Iterable[Revisions], findings: Collection[CheckFinding]) -> set[tuple[object, ...]]:
    """Those that the app has without the change. Only a finding makes it worth rendering another revision."""
    workloads = {ref.key for each in findings for ref in each.cause.workloads}
    with facts.optionally():
        candidates = [Candidate(facts, base, workloads) for base in dict.fromkeys(bases) if base and findings]
        return {_identity(each) for candidate in candidates for each in _judge(candidate).findings}


def _identity(finding: CheckFinding) -> tuple[object, ...]:
    cause = finding.cause
    return cause.id, cause.subject or cause.summary, *(ref.key for ref in cause.workloads)


def _merged(findings: Iterable[CheckFinding]) -> tuple[CheckFinding, ...]:
    """One for each fault, with all the workloads that it holds up."""
    merged: dict[tuple[str, str], CheckFinding] = {}
    for each in sorted(findings, key=lambda each: (_WORST_FIRST.index(each.outlook), stage_of(each.cause).rank)):
        key = each.cause.id, each.cause.subject or each.cause.summary
        first = merged.setdefault(key, each.but(cause=before_a_sync(each.cause)))
        workloads = tuple(dict.fromkeys(first.cause.workloads + each.cause.workloads))
        merged[key] = first.but(cause=first.cause.but(workloads=workloads))
    return tuple(merged.values())
