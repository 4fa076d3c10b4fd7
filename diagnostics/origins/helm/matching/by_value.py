"""Finds a field's key without the chart's templates: by its value, its path, and the names around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.helm.values.keys import (
    Key,
    as_text,
    key_of,
    leaves,
    starts_with,
    steps_of,
    value_at,
    words,
)
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml.values import ABSENT

_MOST_LEAVES = 200
"""Of a field that is a map or a list."""
_RIVALS = [
    words(group)
    for group in (
        "limits requests",
        "liveness readiness startup",
        "cpu memory",
        "labels annotations",
        "min max",
        "period timeout delay failure success",
        "user group",
        "surge unavailable",
        "ingress service route gateway",
        "env resources",
    )
]
"""A key with one of these words does not set a field with only another."""
_SYNONYMS = {
    "storage": "size",
    "host": "hostname domain",
    "claim": "existingClaim persistence",
    "arg": "flag",
    "image": "tag repository registry digest version",
}
_FILLERS = words("spec template metadata containers extra additional custom override global default existing count var")
_VAGUE = _FILLERS | words("name value type key enabled")
_WORKLOAD_ROLES = words("server controller app main primary master")
"""Keys under which charts put their main workload, whose name need not repeat them."""
_ROLES = _WORKLOAD_ROLES | words("deployment workload pod config persistence volume probe image tls")
_KINDS = words("ingress service deployment statefulset daemonset job cronjob autoscaling")


@dataclass(frozen=True)
class KeyMatch:
    """A key that may set a field."""

    key: Key
    score: int
    is_whole: bool
    """Its value is the field's, and not just a part of it."""
    mirrors: int
    """How many last steps its path shares with the field's."""


@dataclass(frozen=True)
class ValueMatcher:
    """For one rendered object."""

    values: Any
    manifest: Doc
    prefixes: tuple[Key, ...] = ((),)
    """Of the values that can reach the object's chart."""
    excluded: tuple[Key, ...] = ()
    """Of those among them that belong to other charts."""

    def keys(self, path: Path) -> list[Key]:
        """Likeliest first. For an absent field, where it would be."""
        field = key_of(self.manifest.value, path)
        if (value := value_at(self.manifest.value, field)) is ABSENT or value is None:
            return list(self._absent(field))
        inner = list(leaves(value, field))[:_MOST_LEAVES]
        found = [match for leaf, _ in inner for match in self.matches(leaf)[: 1 if len(inner) > 1 else None]]
        return list(dict.fromkeys(match.key for match in found))

    def matches(self, field: Key) -> list[KeyMatch]:
        text = as_text(value_at(self.manifest.value, field))
        found = (self._match(field, text, key, part) for key, part in self._leaves if part in text)
        ranked = sorted(filter(None, found), key=lambda match: -match.score)
        if field[-1:] == ("image",):
            # The best key for the tag, then the rest.
            tags = [match for match in ranked if self._is_tag(text, match)]
            ranked = [*tags[:1], *(match for match in ranked if match not in tags[:1])]
        return ranked

    def holder_of(self, field: Key) -> Key | None:
        """The map or list of the values that a field of the object is a copy of, perhaps with more added."""
        for leaf, _ in list(leaves(value_at(self.manifest.value, field), field))[:_MOST_LEAVES]:
            depth = len(leaf) - len(field)
            for match in self.matches(leaf)[:1]:
                if match.is_whole and match.mirrors >= depth > 0 and len(match.key) > depth:
                    return match.key[:-depth]
        return None

    def _absent(self, field: Key) -> Iterator[Key]:
        depth = next(at for at in range(len(field), -1, -1) if value_at(self.manifest.value, field[:at]) is not ABSENT)
        for key, value in leaves(self.values):
            # A null that removes it.
            if (
                value is None
                and key[-1:] == field[depth : depth + 1]
                and self._in_reach(key)
                and not self._foreign(key)
            ):
                yield key
        above = field[:depth]
        if above and isinstance(above[-1], str) and above[-1] not in ("spec", "metadata"):
            holder = self.holder_of(above)
            if holder and words(holder[-1]) & words(above[-1]):
                yield (*holder, *field[depth:])

    @cached_property
    def _leaves(self) -> list[tuple[Key, str]]:
        scalars = ((key, value) for key, value in leaves(self.values) if not isinstance(value, dict | list))
        return [(key, text) for key, value in scalars if (text := as_text(value)) and self._in_reach(key)]

    def _in_reach(self, key: Key) -> bool:
        inside, outside = (any(starts_with(key, each) for each in group) for group in (self.prefixes, self.excluded))
        return inside and not outside

    def _own_part(self, key: Key) -> Key:
        return key[max(len(prefix) for prefix in self.prefixes if starts_with(key, prefix)) :]

    @cached_property
    def _identity(self) -> set[str]:
        """The words that say which part of its chart the object is."""
        manifest, kind = self.manifest, self.manifest.text("kind")
        labels = manifest.mapping("metadata.labels") | manifest.mapping("spec.template.metadata.labels")
        roles = (value for name, value in labels.items() if name.rpartition("/")[2] in ("component", "app", "name"))
        aliases = {"HorizontalPodAutoscaler": "autoscaling hpa", "PodDisruptionBudget": "pdb"}.get(kind)
        return words(manifest.text("metadata.name"), kind, kind.lower(), aliases, *roles)

    def _foreign(self, key: Key, known: frozenset[str] | set[str] = frozenset()) -> int:
        """How many of the maps above a key are named for something that the object shows no sign of."""
        own = self._own_part(key)
        known = known | self._identity | _FILLERS | _ROLES
        # Where the values have a section that is named for the object, the other roles are not its own.
        sections = value_at(self.values, key[: len(key) - len(own)])
        if any(self._is_named_for_it(name) for name in sections if name != own[0]):
            known -= _WORKLOAD_ROLES - self._identity
        names = (part for part in own[:-1] if isinstance(part, str))
        return sum(1 for name in names if not words(name) <= known and name.lower() not in known)

    def _is_named_for_it(self, name: object) -> bool:
        return bool(named := words(name)) and named <= self._identity - _KINDS

    def _match(self, field: Key, text: str, key: Key, part: str) -> KeyMatch | None:
        is_whole = part == text
        if not is_whole and not re.search(rf"(?:^|[^\w.]|:v){re.escape(part)}(?![\w.])", text):
            return None
        steps, own = steps_of(self.manifest.value, field), self._own_part(key)
        key_steps = steps_of(self.values, key)[len(key) - len(own) :]
        named, called = words(*steps), words(*key_steps)
        if self._contradicts(steps, key_steps):
            return None
        mirrors = _shared_end(steps, key_steps)
        last = words(_last_name(steps))
        # A flag or a line of a file says what it is just before the value.
        last |= set() if is_whole else words(text[max(0, text.find(part) - 40) : text.find(part)].rpartition("\n")[2])
        last |= words(*(_SYNONYMS.get(word) for word in last))
        key_last = words(_last_name(key_steps))
        if key_last <= words(_named_item(steps)) | self._identity - last:
            key_last = words(*key_steps[-2:])  # As in `containerPorts.http`.
        agreement = 2 * len((last & key_last) - _FILLERS) + len((named & called) - _VAGUE - last & called)
        foreign = self._foreign(key, named | last | ({"service"} if field[-1] == "containerPort" else set()))
        is_telling = len(part) >= 6 and not part.isalpha() and not part.isdigit()
        same_kind = not called & _KINDS or called & _KINDS & (self._identity | named) or "port" in last
        # Many parts of a chart have a probe's period of 10, and few the same amount of memory.
        is_common = part.isdigit() or part.isalpha() or (mirrors < 2 and field[-1] != "image")
        if not is_telling and (not last & key_last or (foreign and is_common) or not same_kind):
            return None
        # An object's name recurs in many of its fields, and in values that have nothing to do with them.
        is_loose = len(part) < 8 or foreign or part in self.manifest.text("metadata.name")
        if not is_whole and is_loose and not (last & key_last) - _VAGUE:
            return None
        score = 2 * agreement + 2 * mirrors + 2 * is_whole - 5 * foreign - len(key_last - last - named - _FILLERS)
        score += 3 * sum(map(self._is_named_for_it, own[:-1])) + self._neighbours(field, key)
        return KeyMatch(key, score, is_whole, mirrors)

    def _contradicts(self, steps: Path, key_steps: Path) -> bool:
        kind = self.manifest.text("kind")
        named, called = words(*steps, kind if kind == "Ingress" else ""), words(*key_steps)
        if any(rivals & named and rivals & called and not rivals & named & called for rivals in _RIVALS):
            return True
        if kind == "Service" and steps[-1].lower().endswith("port"):
            return bool((words(key_steps[-1]) - words(steps[-1])) & {"target", "node"})
        return bool(_named_item(key_steps) and _named_item(steps) and _named_item(key_steps) not in steps)

    def _neighbours(self, field: Key, key: Key) -> int:
        """Whether the values beside the key are beside the field too, such as a tag's repository."""
        beside, around = value_at(self.values, key[:-1]), value_at(self.manifest.value, field[:-1])
        if not isinstance(beside, dict) or not isinstance(around, dict):
            return 0
        if not isinstance(beside.get("enabled", True), bool) or beside.get("enabled") is False:
            return -4
        score, text = 0, as_text(around[field[-1]])
        for name, value in beside.items():
            if name == key[-1] or not value or isinstance(value, dict | list):
                continue
            if name in ("repository", "tag") and field[-1] == "image":
                score += 4 if as_text(value) in text else -8
            elif name in around:
                score += 1 if as_text(around[name]) == as_text(value) else -3
        return min(score, 4)

    def _is_tag(self, image: str, match: KeyMatch) -> bool:
        part = as_text(value_at(self.values, match.key))
        return match.is_whole or part in image.rpartition("/")[2].partition(":")[2]


def _shared_end(steps: Path, others: Path) -> int:
    pairs = zip(reversed(steps), reversed(others), strict=False)
    same = [one == other or (one[1:-1].isdigit() and other[1:-1].isdigit()) for one, other in pairs]
    return [*same, False].index(False)


def _named_item(steps: Path) -> str:
    """The innermost list item that has a name."""
    return next((step for step in reversed(steps) if step.startswith("[") and not step[1:-1].isdigit()), "")


def _last_name(steps: Path) -> str:
    """What a field is called: `name` and `value` say little without the step above them."""
    names = [step for step in steps if not step.strip("[]").isdigit()]
    return " ".join(names[-2:] if names[-1:] in (["name"], ["value"]) else names[-1:])
