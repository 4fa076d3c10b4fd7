"""Finds an object's secret values, so that they can also be hidden where they turn up bare, in a log or an error."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from diagnostics.redaction import fields
from diagnostics.redaction.fields import Path
from diagnostics.redaction.objects import may_keep
from diagnostics.redaction.text import hidden_parts

_LENGTHS = range(6, 4000)
_HELM_VALUES = ("helm", "values")
_LONGEST_VALUES_FILE = 50_000
_LONGEST_FILE = 10_000
_COMMAND_LINES = (("args",), ("command",))
# Hiding every "postgres" or "db-login" would make the errors that name them useless.
_EVERYDAY_WORD = re.compile(r"[a-z]{0,10}|\+*")
_OBJECT_NAME = re.compile(r"[a-z]+(?:[-_.][a-z0-9]{1,12})*")
# Beside the password, a map called `auth` also holds an address, a mode and a description.
_ONE_CODE = re.compile(r"(?=\D*\d)[^\s:/][^\s:]*")
# Mixed case, because tags, commits and Kubernetes names are lower case.
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[^\s/:.]{12,}")


def secret_values(value: Any, kind: str) -> Iterator[str]:
    texts = list(_texts(value, kind, ()))
    # An Application repeats its Helm values in its status and in each entry of its history.
    values_files = {text for path, text in texts if path[-2:] == _HELM_VALUES}
    texts = [(path, text) for path, text in texts if path[-2:] != _HELM_VALUES]
    for values in values_files:
        texts += _texts(_parsed(values), kind, (*_HELM_VALUES, "parsed"))
    for path, text in texts:
        if _is_secret(text, kind, path):
            yield text
        # Such as the password in a URL, a command line or a config file.
        if not fields.HOLD_SETTINGS.isdisjoint(path):
            for part in hidden_parts(text[:_LONGEST_FILE]):
                # A URL's login is `user:password`.
                yield from filter(_is_distinctive, (part, part.partition(":")[2] if f"//{part}@" in text else ""))


def _texts(root: Any, kind: str, start: Path) -> Iterator[tuple[Path, str]]:
    """All whose place could make them a secret."""
    pending = [(start, root)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, str) and path:
            yield path, value
        elif isinstance(value, dict):
            ordinary = fields.ordinary_keys(kind, path, value)
            pending += [
                ((*path, str(key)), item)
                for key, item in value.items()
                if not (key in ordinary and isinstance(item, str)) and key not in fields.DROPPED
            ]
        elif isinstance(value, list):
            for index, item in enumerate(value):
                name = "password" if fields.follows_secret_flag(value, index) else fields.telling_step(item, index)
                pending.append(((*path, name), item))


def _is_secret(text: str, kind: str, path: Path) -> bool:
    if len(text) not in _LENGTHS:
        return False
    if fields.holds_secret(kind, path):
        is_a_name = "secret" in fields.name_at(path).lower() and _OBJECT_NAME.fullmatch(text)
        return not (is_a_name or _EVERYDAY_WORD.fullmatch(text))
    if fields.is_under_secret(path):
        return bool(_ONE_CODE.fullmatch(text)) and _is_distinctive(text) and not may_keep(kind, path, text)
    unnamed = fields.may_hold_secret(path, text) or (path[-2:-1] in _COMMAND_LINES and not text.startswith("-"))
    return unnamed and bool(_RANDOM_LOOKING.fullmatch(text))


def _is_distinctive(text: str) -> bool:
    return len(text) in _LENGTHS and not _EVERYDAY_WORD.fullmatch(text) and not _OBJECT_NAME.fullmatch(text)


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
