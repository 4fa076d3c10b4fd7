"""An Application's own settings from deploy to deploy, as its history has them. Nothing here is redacted."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.common.inner_values import alike, leaves, value_in
from diagnostics.origins.model import AppSources
from diagnostics.redaction.fields import Path
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.parent_apps import Revisions
from diagnostics.views.revisions import revisions_of, sources_of

PIN = "targetRevision"
_WHOLE_LISTS = ("valueFiles", "components")
"""Their order decides which file wins."""


@dataclass(frozen=True)
class DeployedSettings:
    """A deploy, a sync that has not become one, or the Application as it is now."""

    app: TracedApp
    record: Doc
    started: datetime | None

    @property
    def revisions(self) -> Revisions:
        return tuple(revisions_of(self.record))

    @property
    def application(self) -> Doc:
        sources, today = [each.value for each in sources_of(self.record)], self.app.app.doc
        spec = {key: value for key, value in today.get("spec").items() if key not in ("source", "sources")}
        own: Json = {"sources": sources} if today["spec.sources"] else {"source": sources[0] if sources else {}}
        return Doc({**today.value, "spec": spec | own})

    @property
    def is_comparable(self) -> bool:
        """Its revisions are of today's repositories."""
        then, now = (
            [(each.text("repoURL"), each.text("chart")) for each in sources]
            for sources in (sources_of(self.record), self.app.app.sources)
        )
        return then == now and len(self.revisions) == len(now)

    def sources(self, revisions: Revisions) -> AppSources:
        """These settings, with the files of any revisions."""
        today, pairs = self.app.sources(revisions), sources_of(self.record)
        own = [replace(source, settings=settings) for source, settings in zip(today.sources, pairs, strict=False)]
        return AppSources(self.application, own)


@dataclass(frozen=True)
class SettingChange:
    """A setting that had one value at one time, and another later."""

    path: Path
    earlier: DeployedSettings
    later: DeployedSettings

    @property
    def old(self) -> Any:
        return value_in(self.earlier.application.value, self.path)

    @property
    def new(self) -> Any:
        return value_in(self.later.application.value, self.path)

    @property
    def is_real(self) -> bool:
        return not alike(self.old, self.new)

    @property
    def is_pin(self) -> bool:
        return self.within_source == (PIN,)

    @property
    def source_index(self) -> int:
        return int(self.path[2][1:-1]) if self.path[1] == "sources" else 0

    @property
    def within_source(self) -> Path:
        return self.path[3 if self.path[1] == "sources" else 2 :]


def deploys_of(app: TracedApp) -> list[DeployedSettings]:
    """Oldest first. A sync that runs or has failed comes last."""
    view = app.app
    found = [
        DeployedSettings(app, each, each.time("deployStartedAt") or each.time("deployedAt")) for each in view.deploys
    ]
    if view.operation.running or view.operation.failed:
        found.append(DeployedSettings(app, view.operation.doc["syncResult"], view.operation.started))
    return [each for each in found if sources_of(each.record)]


def changes_of_settings(earlier: DeployedSettings, later: DeployedSettings) -> list[SettingChange]:
    """None where a source came or went, since then no setting is the same one."""
    both = [sources_of(each.record) for each in (later, earlier)]
    paths = (
        (*later.app.app.source_steps(index), *(path[:-1] if path[-2:-1] and path[-2] in _WHOLE_LISTS else path))
        for sources in (both if len(both[0]) == len(both[1]) else ())
        for index, source in enumerate(sources)
        for path, _ in leaves(source.value, into_texts=True)
        if path[-1] != "name" or not path[-2:-1] or not path[-2].startswith("[")
    )
    return [change for path in dict.fromkeys(paths) if (change := SettingChange(path, earlier, later)).is_real]
