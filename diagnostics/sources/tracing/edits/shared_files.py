"""Which other apps are rendered from the files that an edit changes."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, SourceError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ARGO_GROUP
from diagnostics.model.snapshot import Read
from diagnostics.origins.kustomize.tree.loading import KUSTOMIZATION_NAMES
from diagnostics.origins.model import AppSource, AppSources, Input
from diagnostics.origins.tools import inputs_of
from diagnostics.sources.argocd.fleet_reads import only
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.declarers import declarer_of
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import code
from diagnostics.views.application import Application

MOST_NAMED = 10
MOST_PREFETCHED = 3000
SEARCH_SECONDS = 10
"""Apps that have not had their turn by then are counted as unchecked."""
_FIELDS = ("metadata.name", "metadata.namespace", "metadata.annotations", "spec")
_SIGNPOSTS = (*KUSTOMIZATION_NAMES, "Chart.yaml")
_DECLARES_A_SET = re.compile(r"""\bkind"?: {0,9}["']?ApplicationSet\b""")


def sharing_apps(app: TracedApp, read: Read) -> Json:
    """Only those that track the edited branch count: a merge changes no other."""
    clone = app.tracer.repositories.open(read.matching, app.deadline)
    if (tracked := clone.branch(read.revision)) is None:
        raise AbsentError(f"The branch {code(read.revision)} is gone.")
    branch = BranchInputs(clone, *tracked)
    owner = app.app.application_set if read.of_settings else ""
    # Only the full list says which apps an ApplicationSet has.
    listed = app.tracer.client.items("/api/v1/applications", {} if owner else only(_FIELDS), app.deadline)
    others = [each for item in listed if _key(each := Application(item.value)) != _key(app.app)]
    found, unchecked = branch.rendered_from(
        others, read.files, Deadline(min(SEARCH_SECONDS, app.deadline.remaining / 2))
    )
    siblings = [each for each in others if owner and (each.application_set, _key(each)[0]) == (owner, _key(app.app)[0])]
    # Its ApplicationSet is declared in the file, or is rendered from it by a parent.
    if siblings and (found or any(map(_DECLARES_A_SET.search, branch.files.read(*read.files).values()))):
        found, siblings = list({_key(each): each for each in (*found, *siblings)}.values()), []
    if read.of_settings and (declarer := declarer_of(app)) and declarer.parent_app:
        # Its parent changes only in that it passes the edit on.
        found = [each for each in found if _key(each) != _key(declarer.parent_app.app.app)]
    found.sort(key=lambda each: (each.project != app.app.project, _key(each)))
    # In the form in which an app is removed for a reader who may not see it.
    entries = [
        {"group": ARGO_GROUP, "kind": "Application", "namespace": _key(each)[0], "name": each.name}
        | {"same_project": each.project == app.app.project}
        for each in found[:MOST_NAMED]
    ]
    return {"apps": entries, "total": len(found), "unchecked": unchecked, "may_generate_others": bool(siblings)}


class BranchInputs:
    """The newest commit of a branch, as the apps that track it are rendered from it."""

    def __init__(self, clone: Clone, name: str, tip: str) -> None:
        self.files = clone.at(tip)
        self._clone = clone
        self._names = (name, f"refs/heads/{name}")
        self._is_default = cache(lambda: (clone.branch("HEAD") or ("",))[0] == name)

    def rendered_from(
        self, apps: Sequence[Application], paths: Sequence[str], limit: Deadline
    ) -> tuple[list[Application], int]:
        """Those that use one of these files, and how many could not be checked. The nearest are checked first."""

        def nearness(app: Application) -> int:
            pairs = ((source.text("path"), path) for source in app.authored_sources for path in paths)
            return max((len(os.path.commonprefix(pair)) for pair in pairs), default=0)  # noqa: RUF071

        candidates = [app for app in apps if any(source.files for source in self._sources(app).sources)]
        if candidates:
            # In one request, and not in one for each app.
            with suppress(SourceError):
                signposts = [path for path in self.files.paths() if path.rpartition("/")[2] in _SIGNPOSTS]
                self.files.read(*signposts[:MOST_PREFETCHED])
        found, checked = [], 0
        for app in sorted(candidates, key=nearness, reverse=True):
            if not limit.remaining:
                break
            with suppress(SourceError):
                found += [app] * self._renders(app, paths)
                checked += 1
        return found, len(candidates) - checked

    def _renders(self, app: Application, paths: Sequence[str]) -> bool:
        sources = self._sources(app)
        inputs = inputs_of(sources)
        # Most plugins wrap Kustomize or Helm, whose bases and subcharts may lie anywhere.
        if any(source.settings.get("plugin") is not None for source in sources.sources):
            plain = [replace(each, settings=Doc({**each.settings.value, "plugin": None})) for each in sources.sources]
            inputs += inputs_of(replace(sources, sources=plain))
        inputs += [Input(self.files.repository, path) for path in self.files.linked(each.path for each in inputs)]
        return any(each.covers(path) for each in inputs for path in paths)

    def _sources(self, app: Application) -> AppSources:
        """Only those on this branch have files."""
        sources = []
        for index, source in enumerate(app.authored_sources):
            target = source.text("targetRevision")
            is_here = is_source_in(self._clone, source)
            is_tracked = is_here and (self._is_default() if target in ("", "HEAD") else target in self._names)
            at = ("spec", "sources", f"[{index}]") if app.doc["spec.sources"] else ("spec", "source")
            sources.append(AppSource(source, at, self.files if is_tracked else None))
        return AppSources(app.doc, sources)


def is_source_in(clone: Clone, source: Doc) -> bool:
    """However it spells the repository's address."""
    address = clone.host.prefix.address_of(source.text("repoURL"))
    return not source["chart"] and repository_key(address) == repository_key(clone.address)


def _key(app: Application) -> tuple[str, str]:
    return app.doc.text("metadata.namespace"), app.name
