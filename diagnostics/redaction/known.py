"""Finds an object's secret values, so that they can also be hidden where they turn up bare, in a log or an error."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from diagnostics.redaction import fields
from diagnostics.redaction.fields import Path

_LENGTHS = range(6, 4000)
_LONGEST_VALUES_FILE = 50_000
# Hiding every "postgres" or "db-login" would make the errors that name them useless.
_EVERYDAY_WORD = re.compile(r"[a-z]{0,10}|\+*")
_OBJECT_NAME = re.compile(r"[a-z]+(?:[-_.][a-z0-9]{1,12})*")
# Mixed case, because tags, commits and Kubernetes names are lower case.
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[^\s/:.]{12,}")


def secret_values(value: Any, kind: str, path: Path = ()) -> Iterator[str]:
    if isinstance(value, dict):
        for key in value.keys() - fields.DROPPED:
            yield from secret_values(value[key], kind, (*path, str(key)))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            name = "password" if fields.follows_secret_flag(value, index) else fields.step(item, index)
            yield from secret_values(item, kind, (*path, name))
    elif isinstance(value, str) and path[-2:] == ("helm", "values"):
        yield from secret_values(_parsed(value), kind, (*path, "parsed"))
    elif isinstance(value, str) and path and _is_secret(value, kind, path):
        yield value


def _is_secret(text: str, kind: str, path: Path) -> bool:
    if len(text) not in _LENGTHS or _EVERYDAY_WORD.fullmatch(text):
        return False
    if fields.holds_secret(kind, path):
        return not ("secret" in fields.name_at(path).lower() and _OBJECT_NAME.fullmatch(text))
    return fields.may_hold_secret(path, text) and bool(_RANDOM_LOOKING.fullmatch(text))


def _parsed(values: str) -> list[dict[str, str]]:
    """Each `key: value` of a Helm values file. Tokens, not a loaded tree: aliases can make that one enormous."""
    pairs, key, previous = [], "", None
    with suppress(yaml.YAMLError):
        for token in yaml.scan(values[:_LONGEST_VALUES_FILE], getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(token, yaml.ScalarToken):
                if isinstance(previous, yaml.KeyToken):
                    key = token.value
                else:
                    pairs.append({key: token.value})
            previous = token
    return pairs
