"""What a pull request would change in Git, redacted."""

from diagnostics.model.base import Model
from diagnostics.model.identity import ObjectRef


class AskedChange(Model):
    """Part of a read's question: a field to put right, or a patch to make."""

    target: ObjectRef | None = None
    """None for a setting of the Application itself."""
    text: str
    """The field's path, or the patch's YAML."""
    shown: tuple[str, str] = ("", "")
    """The field's bad value and its good one, where the answer shows them."""


class EditPreview(Model):
    """An edit of a branch, for the person who is to approve it."""

    repository: str
    branch: str
    files: tuple[str, ...]
    lines: tuple[str, ...]
    """Each with its file, line and key, and with its values where they are harmless."""
    digest: str
    """Of the edit alone: it stays the same while other commits move the branch, and holds no hidden value."""
    of_settings: bool = False
    """It changes the Application, in its parent's source or its ApplicationSet."""
    check: str = ""
    """A sentence on what is proved before the pull request is opened."""
    warnings: tuple[str, ...] = ()
