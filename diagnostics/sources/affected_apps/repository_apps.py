"""The apps that deploy from a repository, and which branch each of their sources follows. Not redacted."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId
from diagnostics.origins.common.paths import matches_glob
from diagnostics.sources.common.trimming import pick
from diagnostics.sources.instance import Instance
from diagnostics.sources.live import LiveInstance
from diagnostics.text.git_addresses import is_same_repository
from diagnostics.views.application import Application

_STATUS = ("sync", "sourceType", "sourceTypes", "sourceHydrator", "history")


@dataclass(frozen=True)
class RepositoryApp:
    """An app with a source in the repository."""

    id: AppId
    app: Application
    targets: dict[int, str]
    """The branch, tag or commit of each such source, by its position."""
    is_parent: bool

    def positions(self, names: Collection[str]) -> tuple[int, ...]:
        return tuple(at for at, target in self.targets.items() if target in names)


def plain_name(target_revision: str) -> str:
    return target_revision.removeprefix("refs/heads/").removeprefix("refs/tags/") or "HEAD"


def apps_of(instance: Instance, repository: str, deadline: Deadline) -> Iterator[RepositoryApp]:
    """From the full list: Argo CD's own filter wants one spelling, and its short list does not say what is a plugin."""
    for item in _listed(instance, "applications", deadline):
        app = Application(pick(item, ("metadata", "spec")) | {"status": pick(item["status"], _STATUS)})
        targets = {
            at: plain_name(source.text("targetRevision"))
            for at, source in enumerate(app.authored_sources)
            if is_same_repository(source.text("repoURL"), repository)
        }
        if targets and not app.deleted:
            name = AppId(instance=instance.name, namespace=item.text("metadata.namespace"), name=app.name)
            yield RepositoryApp(name, app, targets, bool(item.find("status.resources", "kind", "Application")))


def sets_reading(instance: Instance, repository: str, paths: Sequence[str], deadline: Deadline) -> list[AppId]:
    """The ApplicationSets whose Git generator reads one of these files. None if they cannot be listed."""
    with suppress(SourceError):
        return [
            AppId(instance=instance.name, namespace=item.text("metadata.namespace"), name=item.text("metadata.name"))
            for item in _listed(instance, "applicationsets", deadline)
            if any(
                matches_glob(entry.text("path").replace("**/", "*"), path)
                for generator in _git_generators(item.get("spec.generators"))
                if is_same_repository(generator.text("repoURL"), repository)
                for entry in generator.each("files")
                if not entry.flag("exclude")
                for path in paths
            )
        ]
    return []


def _git_generators(generators: Any) -> Iterator[Doc]:
    for each in Doc(generators).each():
        yield each["git"]
        yield from _git_generators(each.get("matrix.generators") or each.get("merge.generators"))


def _listed(instance: Instance, collection: str, deadline: Deadline) -> Iterator[Doc]:
    if not isinstance(instance, LiveInstance):
        raise SourceError("Only a running Argo CD can be searched for a repository's apps.")
    return instance.client.items(f"/api/v1/{collection}", {}, deadline)
