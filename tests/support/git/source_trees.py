"""Repositories as dictionaries, and apps that are rendered from them."""

from dataclasses import dataclass, field
from textwrap import dedent

from diagnostics.model.doc import Doc
from diagnostics.origins.model import AppSource, AppSources, RenderedField
from diagnostics.origins.tools import inputs_of, settings_of


@dataclass(eq=False)
class TreeFiles:
    texts: dict
    repository: str = "https://git.example.com/platform/deploy"
    revision: str = "a" * 40
    reads: list = field(default_factory=list)

    def paths(self, folder=""):
        return [path for path in self.texts if not folder or path.startswith(f"{folder}/")]

    def read(self, *paths):
        self.reads.append(paths)
        return {path: self.texts[path] for path in paths if path in self.texts}

    def real_path(self, path):
        return path


def tree(listing):
    """From a text in which `== PATH` starts each file."""
    parts = (part.partition("\n") for part in f"\n{dedent(listing)}".split("\n== ")[1:])
    return TreeFiles({path: text.rstrip() + "\n" for path, _, text in parts})


def app_of(files, *sources, **application):
    """Each source is its settings, or only its path."""
    settings = [{"path": source} if isinstance(source, str) else source for source in sources]
    several = len(settings) > 1
    spec = {"destination": {"namespace": "shop"}} | ({"sources": settings} if several else {"source": settings[0]})
    doc = {"metadata": {"name": "shop", "namespace": "argocd"}, "spec": spec} | application
    at = [("spec", "sources", f"[{index}]") if several else ("spec", "source") for index in range(len(settings))]
    return AppSources(Doc(doc), [AppSource(Doc(each), path, files) for each, path in zip(settings, at, strict=True)])


def used_files(app):
    inputs = inputs_of(app)
    return {path for path in app.sources[0].files.texts if any(each.covers(path) for each in inputs)}


def value_at(value, path):
    for step in path:
        if isinstance(value, list):
            named = (item for item in value if isinstance(item, dict) and f"[{item.get('name')}]" == step)
            value = next(named, None) or next((item for at, item in enumerate(value) if f"[{at}]" == step), None)
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def settings_at(app, manifest, path):
    """The path is a tuple, or its steps with spaces between them."""
    path = tuple(path.split()) if isinstance(path, str) else path
    return settings_of(app, RenderedField(Doc(manifest), path, value_at(manifest, path)))


def line_of(setting):
    """As `file: text`."""
    return f"{setting.file}: {setting.files.texts[setting.file].splitlines()[setting.line - 1].strip()}"
