"""The other apps that a snapshot names, and the snapshot without those that its reader may not see."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from diagnostics.analysis.patches import parent_app
from diagnostics.model.identity import ARGO_GROUP
from diagnostics.model.snapshot import THROUGH_GIT, Outcome, Read, Reading, Snapshot, Topic
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts

HIDDEN_APP = "[hidden]"
AppName = tuple[str, str]
"""Namespace and name."""

_NAME = r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?"
_QUALIFIED = rf"(?P<app>(?:{_NAME}[/_])?{_NAME})"
# A name counts only where Argo CD writes an app's: the app's own objects may well have the same one.
_MENTIONS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"is part of applications \S+ and {_QUALIFIED}",
        rf"is part of applications {_QUALIFIED}",
        rf"is part of a different application: {_QUALIFIED}",
        rf"applications with duplicate name: {_QUALIFIED}",
        rf'[Aa]pplications?\.argoproj\.io "{_QUALIFIED}',
        # An ApplicationSet's events, which outlast its members.
        rf'^(?:created|updated|unchanged|[Dd]eleted) Application "{_QUALIFIED}',
        rf"^Application/{_QUALIFIED}$",
        # A tracking id, APP:GROUP/KIND:NAMESPACE/NAME.
        rf"(?<![\w./-]){_QUALIFIED}:[a-z0-9.-]*/[A-Z]\w*:[a-z0-9-]*/",
    )
)
_AS_AN_OBJECT = re.compile(
    rf'(?:Application/|[Aa]pplications?(?:\.argoproj\.io)? "|\.argoproj\.io/|Application:[a-z0-9-]*/)(?P<app>{_NAME})'
)
_FROM_FILES = ("file", "files", "key", "path", "lines", "text", "subject", "warnings", "refused")
"""The fields of a Git read that hold a repository's own words."""
_TRACKING_LABELS = ("app.kubernetes.io/instance", "argocd.argoproj.io/instance")


def listed_apps(value: Any) -> set[AppName]:
    """Those that are entries of their own, in a list of resources or of an ApplicationSet's members."""
    return {app for part in _parts(value) if (app := _as_app(part))}


def named_apps(snapshot: Snapshot) -> set[AppName]:
    """Its children, parent and siblings, and any app that claims one of its objects."""
    home, content = _home(snapshot), [snapshot.application, *(reading.data for reading in snapshot.readings)]
    listed = listed_apps(content)
    texts = {part for part in _parts(content) if isinstance(part, str) and _may_name_an_app(part)}
    written = {found["app"] for text in texts for pattern in _MENTIONS for found in pattern.finditer(text)}
    written |= {parent_app(Facts(snapshot))} - {""}
    # A bare name may be that of an app in another namespace, which is listed with it.
    written -= {name for _, name in listed} | {snapshot.app.name}
    return (listed | {_resolved(each, home) for each in written}) - {(snapshot.app.namespace, snapshot.app.name)}


def without_apps(snapshot: Snapshot, hidden: Collection[AppName]) -> Snapshot:
    """Of a hidden child it keeps one fact, that there is one: without that the parent would pass for healthy."""
    if not hidden:
        return snapshot
    mask = _Mask(hidden, _home(snapshot))
    readings = [reading for reading in snapshot.readings if not _is_about(reading.read, hidden)]
    readings = [each.but(read=_without_suspects(each.read, hidden)) for each in readings]
    lists = [reading.data for reading in readings if reading.read.topic in (Topic.TREE, Topic.CANDIDATE)]
    children = listed_apps([Application(snapshot.application).doc.get("status.resources"), *lists])
    readings = [_unless_it_names(each, {name for _, name in children.intersection(hidden)}) for each in readings]
    return snapshot.but(
        application=mask.clean(snapshot.application),
        readings=tuple(each.but(data=mask.clean(each.data), detail=mask.text(each.detail)) for each in readings),
        hides_children=snapshot.hides_children or not children.isdisjoint(hidden),
    )


def _without_suspects(read: Read, hidden: Collection[AppName]) -> Read:
    """As a check asks for it that does not see these children. Each object has its own entry in the reading."""
    if read.topic not in (Topic.DRY_RUN, Topic.OWNERS):
        return read
    return read.but(suspects=tuple(each for each in read.suspects if _as_app(each.object.model_dump()) not in hidden))


def _unless_it_names(reading: Reading, children: Collection[str]) -> Reading:
    """A parent's files and keys are named after its children in any form, so what Git shows of one is dropped whole."""
    if reading.read.topic not in THROUGH_GIT or not children:
        return reading
    entries = (part for part in _parts(reading.data) if isinstance(part, dict))
    texts = [_as_words(str(entry[key])) for entry in entries for key in _FROM_FILES if key in entry]
    if not any(name in text for name in map(_as_words, children) for text in texts):
        return reading
    return Reading(read=reading.read, outcome=Outcome.DENIED, detail="It concerns an app that you may not see.")


def _as_words(text: str) -> str:
    """`myApp`, `my-app` and `my_app` are all ` my app `."""
    return f" {' '.join(re.findall('[A-Z]?[a-z0-9]+|[A-Z]+', text)).lower()} "


class _Mask:
    def __init__(self, hidden: Collection[AppName], home: str) -> None:
        self._hidden = hidden
        self._names = {name for _, name in hidden}
        self._home = home

    def clean(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.clean(item) for item in value if _as_app(item) not in self._hidden]
        if not isinstance(value, dict):
            return self.text(value) if isinstance(value, str) else value
        cleaned = {key: self.clean(item) for key, item in value.items()}
        if isinstance(labels := cleaned.get("labels"), dict):
            labels.update({key: self._label(labels[key]) for key in _TRACKING_LABELS if key in labels})
        # One field of a diff.
        if "path" in value and any(label in str(value["path"]) for label in _TRACKING_LABELS):
            return {key: self._label(item) for key, item in cleaned.items()}
        return cleaned

    def text(self, text: str) -> str:
        for pattern in (*_MENTIONS, _AS_AN_OBJECT) if _may_name_an_app(text) else ():
            text = pattern.sub(self._mention, text)
        return text

    def _mention(self, found: re.Match[str]) -> str:
        if not self._hides(found["app"]):
            return found[0]
        start, end = found.span("app")
        return found.string[found.start() : start] + HIDDEN_APP + found.string[end : found.end()]

    def _label(self, value: Any) -> Any:
        return HIDDEN_APP if isinstance(value, str) and self._hides(value) else value

    def _hides(self, written: str) -> bool:
        return written in self._names or _resolved(written, self._home) in self._hidden


def _may_name_an_app(text: str) -> bool:
    """Spares the many strings of a large app the patterns."""
    return "pplication" in text or "argoproj.io/" in text or (text.count(":") > 1 and "/" in text)


def _home(snapshot: Snapshot) -> str:
    """The namespace that Argo CD leaves out of an app's name."""
    return Application(snapshot.application).doc.text("status.controllerNamespace") or snapshot.app.namespace


def _resolved(written: str, home: str) -> AppName:
    namespace, _, name = written.replace("_", "/").rpartition("/")
    return namespace or home, name


def _parts(value: Any) -> Iterator[Any]:
    pending = [value]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, dict | list):
            pending += part.values() if isinstance(part, dict) else part


def _is_about(read: Read, apps: Collection[AppName]) -> bool:
    if read.app and (read.app.namespace, read.app.name) in apps:
        return True
    return read.target is not None and _as_app(read.target.model_dump()) in apps


def _as_app(value: Any) -> AppName | None:
    if isinstance(value, dict) and (value.get("group"), value.get("kind")) == (ARGO_GROUP, "Application"):
        return str(value.get("namespace", "")), str(value.get("name", ""))
    return None
