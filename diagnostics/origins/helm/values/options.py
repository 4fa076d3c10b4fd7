"""A source's Helm options as Argo CD resolves them: variables, `$ref` paths and globs."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from diagnostics.model.doc import Doc
from diagnostics.origins.common.paths import resolve, source_folder
from diagnostics.origins.common.places import in_application
from diagnostics.origins.common.source_settings import EffectiveSettings, effective_settings
from diagnostics.origins.model import AppSource, AppSources, Files, Setting
from diagnostics.text.yaml import nodes

_VARIABLE = re.compile(r"\$(?:\$|\{(\w+)\}|(\w+))")
_GLOB = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class GitPath:
    """A path, or a glob, in a repository."""

    files: Files
    path: str

    @property
    def is_glob(self) -> bool:
        return bool(_GLOB.search(self.path))

    @property
    def fixed_part(self) -> str:
        """The folder that holds all that a glob matches."""
        return posixpath.dirname(_GLOB.split(self.path)[0]) if self.is_glob else self.path

    def matches(self) -> list["GitPath"]:
        """In the order of a walk of the folders, which is their precedence."""
        pattern = self.path.split("/")
        found = sorted(path.split("/") for path in self.files.paths(self.fixed_part))
        return [GitPath(self.files, "/".join(parts)) for parts in found if _glob_matches(pattern, parts)]


def _glob_matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    reached = {0}
    for wanted in pattern:
        if wanted == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        elif "**" in wanted:
            # Helm's own globs take `files/**.json` to mean any depth.
            deep = reached and min(reached) < len(parts) and fnmatchcase("/".join(parts[min(reached) :]), wanted)
            reached = {len(parts)} if deep else set()
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], wanted)}
    return len(parts) in reached


def first_document(text: str) -> nodes.YamlNode | None:
    """None for an empty or unreadable file."""
    try:
        return next(iter(nodes.documents(text)), None)
    except nodes.UnreadableYamlError:
        return None


@dataclass(frozen=True)
class HelmOptions:
    """The `helm` block of one source."""

    app: AppSources
    source: AppSource

    @property
    def folder(self) -> str:
        return source_folder(self.source) or ""

    @cached_property
    def settings(self) -> EffectiveSettings:
        return effective_settings(self.app, self.source)

    @property
    def helm(self) -> Doc:
        return self.settings.doc["helm"]

    @property
    def release_name(self) -> str:
        return self.helm.text("releaseName") or self.app.application.text("metadata.name")

    @property
    def namespace(self) -> str:
        return self.helm.text("namespace") or self.app.application.text("spec.destination.namespace")

    def setting_of(self, option: str) -> Setting:
        """What gives the release its `releaseName` or its `namespace`."""
        if (place := self.settings.place("helm", option)).value:
            return place.setting(key=f"helm.{option}")
        path = ("metadata", "name") if option == "releaseName" else ("spec", "destination", "namespace")
        return in_application(self.app.application, path).setting()

    def value_files(self) -> list[GitPath | None]:
        """Lowest precedence first, with globs expanded. None stands for one that is out of sight."""
        named = [self.locate(path) for path in self.helm.texts("valueFiles")]
        explicit = {(each.files.repository, each.path) for each in named if each and not each.is_glob}
        found: list[GitPath | None] = []
        for each in named:
            if each and each.is_glob:
                found += [file for file in each.matches() if (file.files.repository, file.path) not in explicit]
            else:
                found.append(each)
        return found

    def locate(self, path: str) -> GitPath | None:
        """None for a URL, a file of a packed chart, or one in a repository that is not listed."""
        first, _, rest = path.partition("/")
        referred = (each for each in self.app.sources if each.settings["ref"])
        source = next((each for each in referred if first == f"${each.settings.text('ref')}"), None)
        files, path = (source.files, f"/{rest}") if source else (self.source.files, path)
        # Argo CD's helm-secrets integration decrypts the file that follows.
        path = self.substituted(path.removeprefix("secrets://"))
        found = None if "://" in path else resolve("" if path.startswith("/") else self.folder, path.lstrip("/"))
        return GitPath(files, found) if files and found else None

    def substituted(self, text: str) -> str:
        """With the variables of Argo CD's build environment. An unknown one is empty."""
        application, settings = self.app.application, self.source.settings
        revision = self.source.files.revision if self.source.files else settings.text("targetRevision")
        variables = {
            "ARGOCD_APP_NAME": self._instance_name,
            "ARGOCD_APP_NAMESPACE": application.text("spec.destination.namespace"),
            "ARGOCD_APP_PROJECT_NAME": application.text("spec.project"),
            "ARGOCD_APP_REVISION": revision,
            "ARGOCD_APP_REVISION_SHORT": revision[:7],
            "ARGOCD_APP_REVISION_SHORT_8": revision[:8],
            "ARGOCD_APP_SOURCE_REPO_URL": settings.text("repoURL"),
            "ARGOCD_APP_SOURCE_PATH": settings.text("path"),
            "ARGOCD_APP_SOURCE_TARGET_REVISION": settings.text("targetRevision"),
        }
        return _VARIABLE.sub(lambda found: "$" if found[0] == "$$" else variables.get(found[1] or found[2], ""), text)

    @property
    def _instance_name(self) -> str:
        """An Application outside Argo CD's own namespace is called `namespace_name`."""
        application = self.app.application
        name, namespace = application.text("metadata.name"), application.text("metadata.namespace")
        home = application.text("status.controllerNamespace")
        return f"{namespace}_{name}" if home and namespace != home else name
