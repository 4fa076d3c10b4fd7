"""Looks apps up by whatever people call them: a name, a word of it, a workload, a pod, a host or an ApplicationSet."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from diagnostics.fleet.status import AppSummary
from handlers.apps.names import read_name, split_instance
from handlers.language.spelling import is_typo

_SAME = {
    alias: usual
    for usual, aliases in {
        "prod": "production prd",
        "staging": "stage stg",
        "dev": "development",
        "eu": "europe european",
        "us": "usa america american",
    }.items()
    for alias in aliases.split()
}
ENVIRONMENTS = frozenset({"prod", "staging", "dev", "test", "qa", "uat", "preprod", "sandbox"})
REGIONS = frozenset({"eu", "us", "uk", "ap", "apac", "asia", "emea"})
QUALIFIERS = ENVIRONMENTS | REGIONS
ROLES = frozenset({"api", "app", "service", "svc", "server", "worker", "backend", "controller", "operator", "db", "ui"})
"""Words that the names of unrelated apps share."""
_POD_SUFFIX = re.compile(r"-[0-9]+|-[0-9b-df-hj-np-tv-z]{5}|-(?=[a-z]*[0-9])[0-9a-z]{5,10}-[0-9a-z]{5}")
"""That of a StatefulSet's pod, of a DaemonSet's or a Job's, which has no vowel, or of a Deployment's."""
_HOST = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+\.[a-z]{2,}")
_SHORTEST_PREFIX = 3


class Alias(NamedTuple):
    """The apps to which some other name leads."""

    apps: list[AppSummary]
    part: str = ""
    """The workload or pod, if it is one's name."""


def usual_form(word: str) -> str:
    return _SAME.get(word, word)


def words_of_name(name: str) -> list[str]:
    return [usual_form(word) for word in re.split(r"[-_./:]+", name.lower()) if word]


def places_of(app: AppSummary) -> set[str]:
    """The words of its cluster, its namespace and its Argo CD."""
    return set(words_of_name("/".join((app.cluster.removeprefix("in-cluster"), app.namespace, app.app.instance))))


def is_near(typed: str, word: str) -> bool:
    """The word itself, a typo of it, its plural or its beginning."""
    is_cut_short = typed.isalpha() and len(typed) >= _SHORTEST_PREFIX and word.startswith(typed)
    return typed in (word, f"{word}s") or is_cut_short or is_typo(typed, word)


class NameIndex:
    """Some apps, by their names."""

    def __init__(self, apps: Sequence[AppSummary]) -> None:
        self.apps = apps
        self._by_word = _grouped((word, app) for app in apps for word in set(words_of_name(app.app.name)))
        self._by_letters = _grouped(("".join(words_of_name(app.app.name)), app) for app in apps)
        self._instances = {app.app.instance for app in apps}

    def named(self, typed: str) -> list[AppSummary]:
        """By the whole name, with its Argo CD or namespace if one is given."""
        instance, rest = split_instance(typed, self._instances)
        name = read_name(rest)
        return [
            app
            for app in self.spelt(name.name)
            if app.app.name == name.name
            and instance in ("", app.app.instance)
            and (name.namespace in ("", app.app.namespace) or name.names_its_kind)
        ]

    def spelt(self, typed: str) -> list[AppSummary]:
        """By the letters of the whole name, whatever separates its words."""
        return self._by_letters.get("".join(words_of_name(typed)), [])

    def with_word(self, word: str) -> list[AppSummary]:
        return self._by_word.get(word, [])

    def words_like(self, typed: str) -> list[str]:
        """The words of names that it may be a typo, the singular or the beginning of."""
        if not typed.isalpha():
            return []
        near = [word for word in self._by_word if word[0] in typed[:2] and is_near(typed, word)]
        # "Notifs" is cut short, and "authentication" written out.
        return near or [
            word
            for word in self._by_word
            if (len(typed) > 4 and word.startswith(typed.removesuffix("s")))
            or (len(word) > 3 and typed.startswith(word) and len(typed) > 2 * len(word) + 3)
        ]

    def spelt_like(self, typed: str) -> list[AppSummary]:
        """Of a name whose words were run together. Its last word may be all that tells it from another."""
        return [
            app
            for letters, apps in self._by_letters.items()
            if letters[-2:] == typed[-2:] and is_typo(typed, letters)
            for app in apps
        ]

    def aliased(self, typed: str) -> Alias:
        host = re.split(r"[/:?#]", re.sub(r"^https?://", "", typed))[0]
        if "." in host and (served := [app for app in self.apps if _serves(app, host)]):
            return Alias(served)
        if _HOST.fullmatch(host) and (alike := self.named(host.partition(".")[0])):
            return Alias(alike)
        name = read_name(typed).name
        if generated := [app for app in self.apps if app.application_set == name]:
            return Alias(generated)
        starts = (name[:end] for end in range(len(name), 0, -1) if end == len(name) or _POD_SUFFIX.fullmatch(name, end))
        for workload in starts:
            if workload in self._by_workload:
                apps = self._by_workload[workload]
                return Alias(apps, name if name != apps[0].app.name else "")
        return Alias([])

    @cached_property
    def _by_workload(self) -> dict[str, list[AppSummary]]:
        return _grouped((workload, app) for app in self.apps for workload in set(app.workloads))


def _serves(app: AppSummary, host: str) -> bool:
    return host in app.hosts or f"*.{host.partition('.')[2]}" in app.hosts


def _grouped(pairs: Iterable[tuple[str, AppSummary]]) -> dict[str, list[AppSummary]]:
    groups = defaultdict(list)
    for key, app in pairs:
        groups[key].append(app)
    return dict(groups)
