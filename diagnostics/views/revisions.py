"""Revisions and source settings, which an app's spec, its history and its syncs hold in the same form."""

from diagnostics.model.doc import Doc
from diagnostics.text.words import code, short

SEAL = "sourcesSeal"
"""Added to a redacted Application and to each of its syncs: `KEY.DIGEST` of its source settings, hidden ones too."""


def revisions_of(holder: Doc) -> list[str]:
    """One revision for each source."""
    return holder.texts("revisions") or [revision for revision in [holder.text("revision")] if revision]


def sources_of(holder: Doc) -> list[Doc]:
    """Those that are synced. Under the source hydrator that is the hydrated branch, as Argo CD records it in a sync."""
    if hydrator := holder["sourceHydrator"]:
        synced = {
            "repoURL": hydrator.text("syncSource.repoURL") or hydrator.text("drySource.repoURL"),
            "path": hydrator.text("syncSource.path"),
            "targetRevision": hydrator.text("syncSource.targetBranch"),
        }
        return [Doc({field: value for field, value in synced.items() if value})]
    return holder.each("sources") or [source for source in [holder["source"]] if source]


def same_settings(one: Doc, other: Doc) -> bool:
    """Of two holders of sources. Without their seals, two hidden values count as equal."""
    if one.text(SEAL) and other.text(SEAL):
        return one.text(SEAL) == other.text(SEAL)
    return [source.value for source in sources_of(one)] == [source.value for source in sources_of(other)]


def is_same_deploy(one: Doc, other: Doc) -> bool:
    return revisions_of(one) == revisions_of(other) and same_settings(one, other)


def short_revisions(revisions: list[str]) -> str:
    return ", ".join(dict.fromkeys(map(short, revisions)))


def revision_label(revisions: list[str]) -> str:
    return code(short_revisions(revisions))
