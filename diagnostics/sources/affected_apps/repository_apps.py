"""The apps that deploy from a repository, and which branch each of their sources follows. Not redacted."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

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


@dataclass(frozen=True)
class GitGenerator:
    """An ApplicationSet's generator that reads the repository."""

    owner: AppId
    settings: Doc

    def matching(self, listed: Literal["files", "directories"], paths: Sequence[str]) -> list[str]:
        def fits(entry: Doc, path: str) -> bool:
            pattern = entry.text("path")
            # Only in a pattern of files does `*` cross folders.
            is_as_deep = listed == "files" or pattern.count("/") == path.count("/")
            return is_as_deep and bool(matches_glob(pattern.replace("**/", "*"), path))

        entries = self.settings.each(listed)
        return [path for path in paths if {each.flag("exclude") for each in entries if fits(each, path)} == {False}]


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
            is_parent = bool(item.find("status.resources", "kind", "Application"))
            yield RepositoryApp(_id_of(instance, item), app, targets, is_parent)


def generators_of(instance: Instance, repository: str, deadline: Deadline) -> list[GitGenerator]:
    """None if the ApplicationSets cannot be listed."""
    with suppress(SourceError):
        return [
            GitGenerator(_id_of(instance, item), generator)
            for item in _listed(instance, "applicationsets", deadline)
            for generator in _git_generators(item.get("spec.generators"))
            if is_same_repository(generator.text("repoURL"), repository)
        ]
    return []


def _id_of(instance: Instance, item: Doc) -> AppId:
    return AppId(instance=instance.name, namespace=item.text("metadata.namespace"), name=item.text("metadata.name"))


def _git_generators(generators: Any) -> Iterator[Doc]:
    for each in Doc(generators).each():
        yield each["git"]
        yield from _git_generators(each.get("matrix.generators") or each.get("merge.generators"))


def _listed(instance: Instance, collection: str, deadline: Deadline) -> Iterator[Doc]:
    if not isinstance(instance, LiveInstance):
        raise SourceError("Only a running Argo CD can be searched for a repository's apps.")
    return instance.client.items(f"/api/v1/{collection}", {}, deadline)
