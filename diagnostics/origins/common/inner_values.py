"""Values of an Application by path. A path may go on into a text that holds YAML, such as `helm.values`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from diagnostics.redaction.fields import Path
from diagnostics.text.yaml import nodes
from diagnostics.text.yaml.values import item_steps, position

_EMPTY: tuple[Any, ...] = (None, "", [], {})
_YAML_TEXTS = ("values", "patch")


@lru_cache(2048)
def parsed(text: str) -> Any:
    """Its first document, or None. Shared by all who ask: do not change it."""
    try:
        return next((root.value for root in nodes.documents(text) if root.value is not None), None)
    except nodes.UnreadableYamlError:
        return None


def value_in(value: Any, path: Path) -> Any:
    for step in path:
        value = _below(parsed(value) if isinstance(value, str) else value, step)
    return value


def split_at_text(value: Any, path: Path) -> tuple[Path, Path]:
    """The steps to the text that the path enters, and those within it."""
    for depth, step in enumerate(path):
        if isinstance(value, str):
            return path[:depth], path[depth:]
        value = _below(value, step)
    return path, ()


def leaves(value: Any, above: Path = (), *, into_texts: bool = False) -> Iterator[tuple[Path, Any]]:
    """Its scalars."""
    if into_texts and isinstance(value, str) and above[-1:] and above[-1] in _YAML_TEXTS:
        value, into_texts = (inner, False) if isinstance(inner := parsed(value), dict | list) else (value, False)
    if isinstance(value, dict | list):
        steps = value if isinstance(value, dict) else item_steps(value)
        for step, item in zip(steps, value.values() if isinstance(value, dict) else value, strict=True):
            yield from leaves(item, (*above, step), into_texts=into_texts)
    elif value is not None:
        yield above, value


def alike(one: Any, other: Any) -> bool:
    """Argo CD leaves out what is empty."""
    return one == other or (one in _EMPTY and other in _EMPTY)


def _below(value: Any, step: str) -> Any:
    if isinstance(value, list):
        return None if (index := position(value, step)) is None else value[index]
    return value.get(step) if isinstance(value, dict) else None
