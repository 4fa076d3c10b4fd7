"""Who made a revision, and why."""

from dataclasses import dataclass
from datetime import datetime

from diagnostics.snapshot import Read, Topic
from diagnostics.views.application import revisions_of
from diagnostics.views.doc import Doc
from diagnostics.views.facts import Facts
from diagnostics.words import code, is_commit


@dataclass(frozen=True)
class Commit:
    subject: str
    author: str
    date: datetime | None

    def __str__(self) -> str:
        return f"{code(self.subject, 100)} by {code(self.author, 60)}"


def commit_of(facts: Facts, holder: Doc) -> Commit | None:
    """Of the first Git source of a history entry, sync result or sync status. A chart has no commit."""
    revisions = revisions_of(holder)
    index = next((index for index, revision in enumerate(revisions) if is_commit(revision)), None)
    if index is None:
        return None
    # Sources can be reordered between deploys, so Argo CD needs to know which deploy the index belongs to.
    history_id = holder.number("id") if len(revisions) > 1 and holder["deployedAt"] else None
    found = facts.doc(Read(topic=Topic.COMMIT, revision=revisions[index], source_index=index, history_id=history_id))
    if not found:
        return None
    return Commit(found.text("message").partition("\n")[0], found.text("author"), found.time("date"))
