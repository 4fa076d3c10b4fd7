"""What Git adds to a check: where the revision left the app's branch, and the line of each finding."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from diagnostics.analysis.git_patch_files import placed_causes
from diagnostics.analysis.git_wording import in_words, is_quoted
from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.projection import Projection
from diagnostics.checks.common.revisions import Revisions, target_revisions
from diagnostics.model.check import CheckFinding, CheckQuery, Outlook
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import ObjectField, Outcome, Read, Topic
from diagnostics.text.words import code, is_commit, sentences
from diagnostics.views.git import listed

MOST_TRACED = 8
BEHIND = "The result of a merge. The branch is behind, and has faults that the app no longer has: rebase it."
UNMERGED = "The result of a merge. This app's files have also changed since the branch began: rebase it to be sure."


class RevisionInGit:
    """A candidate's commits. It reads nothing until it is asked, and nothing where Git is off."""

    def __init__(self, candidate: Candidate, query: CheckQuery, base: Revisions) -> None:
        self._candidate, self._facts, self._query, self._base = candidate, candidate.facts, query, base
        self._others: dict[Revisions, Candidate] = {}
        self._listed = [
            at
            for at, source in enumerate(candidate.app.authored_sources)
            if not source["chart"] and listed(self._facts, source.text("repoURL"))
        ]
        self._read = Read(topic=Topic.BRANCH_POINTS, before=target_revisions(candidate.app), after=candidate.revisions)

    @cached_property
    def _points(self) -> Doc:
        with self._facts.optionally():
            return self._facts.doc(self._read) if self._listed else Doc()

    @property
    def unseen(self) -> list[str]:
        """Why Git could not say where the branch began, if it was asked."""
        reading, traits = self._facts.asked.get(self._read), self._read.topic.traits
        if reading is None or reading.seen or reading.outcome is Outcome.PENDING:
            return []
        return [sentences(f"Could not read {traits.subject}.", reading.detail, traits.if_missed)]

    @cached_property
    def starts(self) -> tuple[Revisions, ...]:
        """Where the revision's branch began, if that is not the app's target. Its faults there are not the change's."""
        target = target_revisions(self._facts.app)
        is_settled = self._query.bases or self._query.revisions or self._candidate.revisions == target
        found = self._query.bases if is_settled else (tuple(self._points.texts("starts")),)
        return tuple(each for each in found if each and each != target)

    @cached_property
    def _commits(self) -> Revisions:
        """Empty while a name has not been resolved."""
        revisions = self._candidate.revisions
        return (
            revisions if all(is_commit(revisions[at]) for at in self._listed) else tuple(self._points.texts("commits"))
        )

    def excused(self, findings: Iterable[CheckFinding]) -> tuple[CheckFinding, ...]:
        """A branch that is behind only may fail for lacking what the app has gained since it began."""
        return tuple(sorted(map(self._excused, findings), key=lambda each: each.outlook is not Outlook.WILL_FAIL))

    def _excused(self, finding: CheckFinding) -> CheckFinding:
        refs = filter(None, (*finding.cause.needs, finding.cause.resource))
        if not (newer := next(filter(self._is_newer_in_the_app, refs), None)):
            return finding
        doubt = f"The app has a newer {code(newer)} than this branch, and a merge would keep that. Rebase to be sure."
        return finding.but(outlook=Outlook.MAY_FAIL, doubt=doubt)

    def _is_newer_in_the_app(self, ref: ObjectRef) -> bool:
        own = self._candidate.find(ref)
        return own is not None and own.action in ("prune", "update") and self._is_the_same_at(self.starts, own)

    def is_inherited(self, manifest: Manifest) -> bool:
        """Whether a sync would do the same to it without the change."""
        return self._is_the_same_at([*self.starts, self._base], manifest)

    def own_changes(self) -> list[Manifest]:
        """Without those that only undo what the app has gained since the branch began, as no merge would."""
        changed = [each for each in self._candidate.manifests if each.action in ("create", "update", "prune")]
        return [each for each in changed if not (self._query.is_behind and self._is_the_same_at(self.starts, each))]

    def _is_the_same_at(self, others: Iterable[Revisions], manifest: Manifest) -> bool:
        for revisions in filter(None, others):
            if revisions not in self._others:
                with self._facts.optionally():
                    self._others[revisions] = Candidate(self._facts, revisions)
            if (other := self._others[revisions].find(manifest.ref)) and other.entry.value == manifest.entry.value:
                return True
        return False

    def traced(self, findings: Sequence[CheckFinding]) -> tuple[CheckFinding, ...]:
        """The first ones with their lines, and their patches' files."""
        with self._facts.for_details(), self._facts.optionally():
            if not (findings and self._listed and self._commits) or (self._facts.wanted and not self._is_under_way):
                return tuple(findings)
            first = [each.but(cause=self._with_files(each.cause)) for each in findings[:MOST_TRACED]]
        return (*first, *findings[MOST_TRACED:])

    @property
    def _is_under_way(self) -> bool:
        """Until the other reads have arrived, a finding may yet prove not to be the change's."""
        return all(read.topic in (Topic.CHANGED_LINES, Topic.PATCH_PLACES) for read in self._facts.wanted)

    def _with_files(self, cause: Cause) -> Cause:
        facts = Projection(self._facts, self._commits, self._candidate.manifests, synced=False)
        (cause,) = placed_causes(facts, [cause])
        return in_words(facts, cause.but(origin=origin)) if (origin := self._origin(cause)) else cause

    def _origin(self, cause: Cause) -> FieldOrigin | None:
        refs = dict.fromkeys(filter(None, (cause.resource, *cause.workloads[:1], *(e.object for e in cause.culprits))))
        read = Read(topic=Topic.CHANGED_LINES, before=next(iter(self.starts), self._base), after=self._commits)
        if error := self._candidate.error:
            read = read.but(matching=error)
        elif refs:
            read = read.but(
                suspects=tuple(ObjectField(object=ref.but(uid="")) for ref in refs), culprits=cause.culprits
            )
        else:
            return None
        fields = self._facts.doc(read).each()
        fields = [field for field in fields if is_quoted(cause, field.text("value"))] or fields
        origins = {FieldOrigin.model_validate(field.get("origin")) if field["origin"] else None for field in fields}
        return origins.pop() if len(origins) == 1 else None
