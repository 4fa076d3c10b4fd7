"""What of a file's values may be repeated in the YAML that an answer shows."""

from typing import Any

from diagnostics.origins.helm.values.keys import Key, leaves, steps_of
from diagnostics.redaction.fields import holds_secret, is_under_secret, may_hold_secret

_FREE_TEXT = ("arg", "command", "env", "header", "annotation")


def is_harmless(value: Any, key: Key) -> bool:
    """Nothing in it can be a secret, going by the names of its keys."""
    above = steps_of(None, key)
    for inner, leaf in leaves(value):
        path = (*above, *steps_of(value, inner))
        is_free = any(word in step.lower() for step in path for word in _FREE_TEXT) or "://" in str(leaf)
        if is_free or holds_secret("", path) or is_under_secret(path) or may_hold_secret(path, leaf):
            return False
    return True
