"""The one name by which people know a deploy: its chart's version or its image's tag, and else its revision."""

from collections.abc import Iterable, Sequence

from diagnostics.analysis.versions import changed_versions, image_versions, pinned_versions
from diagnostics.model.doc import Doc
from diagnostics.text.words import cut, short
from diagnostics.views.differences import ObjectDiff
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import short_revisions

_LONGEST = 40


def earlier_version(facts: Facts, good: Doc, current: Doc) -> str:
    """Of the deploy that a rollback goes to."""
    tags = {change.before for change in changed_versions(facts, good, current) if change.before}
    return _only(tags & {each.tag for each in pinned_versions(good)} or tags)


def next_version(facts: Facts, diffs: Iterable[ObjectDiff]) -> str:
    """Of what a sync with these differences deploys."""
    app = facts.app
    target = Doc({"sources": [source.value for source in app.sources], "revisions": app.revisions})
    live = pinned_versions(app.deploys[-1]) if app.deploys else []
    images = [c for item in diffs for c in item.changes if c.path.endswith(".image") and c.live and not c.hidden]
    tags = {tag for c in images if (tag := tag_of(c.desired or "")) != tag_of(c.live or "")}
    return _only({each.tag for each in pinned_versions(target) if each not in live} or tags)


def changed_revisions(revisions: Sequence[str], instead_of: Sequence[str]) -> str:
    """Those of the sources that differ, or all where none does."""
    differing = [new for new, old in zip(revisions, instead_of, strict=False) if new != old]
    return short_revisions(differing or list(revisions))


def tag_of(image: str) -> str:
    return next((each.tag for each in image_versions([image])), "")


def _only(names: set[str]) -> str:
    """Of several, none stands for the whole deploy."""
    return cut(short(min(names)), _LONGEST) if len(names) == 1 else ""
