"""The parent app whose source holds an Application or an ApplicationSet. Nothing here is redacted."""

from dataclasses import dataclass, replace
from functools import cached_property

from diagnostics.errors import AbsentError, DeniedError, RefusedError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ARGO_GROUP, ObjectRef
from diagnostics.origins.common.inner_values import parsed, split_at_text, value_in
from diagnostics.origins.model import RenderedField, Setting
from diagnostics.origins.own_entries import OwnPart, part_of
from diagnostics.origins.tools import settings_of
from diagnostics.redaction.fields import Path, dotted
from diagnostics.sources.argocd.app_reads import app_path, fetch_object
from diagnostics.sources.argocd.stable_changes import Key
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.text.yaml import nodes
from diagnostics.text.yaml.values import updated
from diagnostics.views.application import IN_CLUSTER
from diagnostics.views.revisions import revisions_of
from diagnostics.views.tracking import tracking_app

Revisions = tuple[str, ...]
"""One for each source."""


@dataclass(frozen=True)
class ParentApp:
    """An app, and the object in its render that declares another."""

    app: TracedApp
    key: Key

    @cached_property
    def recent(self) -> list[Revisions]:
        """What it may have applied last: what it compares with, its last sync, and its last deploy."""
        app = self.app.app
        found = (app.revisions, app.operation.revisions, *map(revisions_of, app.deploys[-1:]))
        return list(dict.fromkeys(tuple(each) for each in found if len(each) == len(app.sources)))

    def manifest(self, revisions: Revisions) -> Doc:
        """Empty where it renders no such object. Raises RefusedError where it does not render."""
        return self.app.render(revisions).get(self.key, Doc())

    def setting(self, revisions: Revisions, path: Path, text_line: int | None = None) -> Setting | None:
        """Of a field of the object, or of one line of that field's text."""
        manifest = self.manifest(revisions)
        outer, inner = split_at_text(manifest.value, path)
        text = value_in(manifest.value, outer)
        if inner and (root := _first_document(text)):
            text_line = root.nearest(inner).line - 1
        found = self._own_setting(revisions, RenderedField(manifest, outer, text))
        if found and (text_line is None and not inner):
            return found
        if found and isinstance(found.value, str) and parsed(found.value) == parsed(text) and text_line is not None:
            return _within(found, inner, text_line)
        if not inner:
            return found
        # A chart may build the text from its own values.
        opened = Doc(updated(manifest.value, outer, parsed))
        return self._own_setting(revisions, RenderedField(opened, path, value_in(manifest.value, path)))

    def part(self, revisions: Revisions, setting: Setting) -> OwnPart | None:
        """None for a key in another app's entry."""
        others = [key[3] for key in self.app.render(revisions) if key[:2] == self.key[:2] and key != self.key]
        return part_of(setting, self.key[1], self.key[3], others)

    def _own_setting(self, revisions: Revisions, wanted: RenderedField) -> Setting | None:
        found = settings_of(self.app.sources(revisions), wanted)
        return next((each for each in found if each.literal or not each.files or self.part(revisions, each)), None)


def parent_app_of(app: TracedApp, kind: str, live: Doc) -> ParentApp | None:
    """The app that the object's mark names, if its source really holds the object: anyone can write a mark."""
    if not (written := tracking_app(live)):
        return None
    namespace, _, name = written.rpartition("/")
    home = app.app.doc.text("status.controllerNamespace") or app.id.namespace
    key = ARGO_GROUP, kind, live.text("metadata.namespace"), live.text("metadata.name")
    parent_app = ParentApp(app.other(app.id.but(namespace=namespace or home, name=name)), key)
    try:
        resources = parent_app.app.app.resources
    except DeniedError:
        return None
    ref = next((ref for ref in resources if ref.key[1:] == key), None)
    if ref is None or resources[ref].flag("requiresPruning") or parent_app.app.app.is_hydrated:
        return None
    return parent_app if _is_same_object(parent_app.app, ref, live) else None


def _is_same_object(parent: TracedApp, ref: ObjectRef, live: Doc) -> bool:
    """A parent may deploy an object of the same name to another cluster."""
    if parent.app.cluster == IN_CLUSTER:
        return True
    scope = {"appNamespace": parent.id.namespace, "project": parent.app.project}
    path, client = f"{app_path(parent.id)}/resource", parent.tracer.client
    try:
        found = fetch_object(lambda query: client.get(path, scope | query, parent.deadline), ref)
    except (AbsentError, DeniedError, RefusedError):
        return False
    return found.text("metadata.uid") == live.text("metadata.uid")


def _first_document(text: str) -> nodes.YamlNode | None:
    return next(root for root in nodes.documents(text) if root.value is not None) if parsed(text) else None


def _within(setting: Setting, inner: Path, text_line: int) -> Setting:
    value = value_in(setting.value, inner)
    narrowed = replace(
        setting, key=dotted((setting.key, *inner)), value=value, present=value is not None, literal=False
    )
    if setting.files is None:
        return replace(narrowed, in_application=(*setting.in_application, *inner))
    text = setting.files.read(setting.file).get(setting.file, "")
    return replace(narrowed, line=line_in_file(text, setting.line, setting.value, text_line))


def line_in_file(file: str, start: int, text: str, text_line: int) -> int:
    """Of one line of a text whose key is at `start`. Only a `|` block keeps its lines apart."""
    wanted = [line.strip() for line in text.split("\n")[text_line : text_line + 1]]
    found = [line.strip() for line in file.split("\n")[start + text_line : start + text_line + 1]]
    return start + 1 + text_line if wanted == found else start
