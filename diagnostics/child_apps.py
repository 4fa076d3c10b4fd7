"""An app's child apps, and a snapshot without those that its reader may not see."""

import re
from collections.abc import Collection
from typing import Any

from diagnostics.snapshot import Read, Snapshot
from diagnostics.views.application import Application

Child = tuple[str, str]
"""Namespace and name."""


def child_apps(snapshot: Snapshot) -> set[Child]:
    found: set[Child] = set()

    def visit(value: Any) -> None:
        if child := _as_child(value):
            found.add(child)
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                visit(item)

    visit([Application(snapshot.application).doc.get("status"), *(reading.data for reading in snapshot.readings)])
    return found - {(snapshot.app.namespace, snapshot.app.name)}


def without_children(snapshot: Snapshot, hidden: Collection[Child]) -> Snapshot:
    if not hidden:
        return snapshot
    names = "|".join(re.escape(name) for _, name in hidden)
    mention = re.compile(rf"(Application/|[Aa]pplications?(?:\.argoproj\.io)? \"|\.argoproj\.io/)(?:{names})(?![\w-])")

    def clean(value: Any) -> Any:
        if isinstance(value, list):
            return [clean(item) for item in value if _as_child(item) not in hidden]
        if isinstance(value, dict):
            return {key: clean(item) for key, item in value.items()}
        return mention.sub(r"\1…", value) if isinstance(value, str) else value

    readings = tuple(
        reading.but(data=clean(reading.data)) for reading in snapshot.readings if not _is_about(reading.read, hidden)
    )
    return snapshot.but(application=clean(snapshot.application), readings=readings)


def _is_about(read: Read, apps: Collection[Child]) -> bool:
    if read.app and (read.app.namespace, read.app.name) in apps:
        return True
    return read.target is not None and _as_child(read.target.model_dump()) in apps


def _as_child(value: Any) -> Child | None:
    if isinstance(value, dict) and (value.get("group"), value.get("kind")) == ("argoproj.io", "Application"):
        return str(value.get("namespace", "")), str(value.get("name", ""))
    return None
