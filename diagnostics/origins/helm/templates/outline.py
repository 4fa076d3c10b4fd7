"""The objects that a release's templates describe, with the marks of each field."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.common.go_templates import TemplateError
from diagnostics.origins.common.paths import resolve
from diagnostics.origins.helm.templates.evaluation import StepBudget, TemplateText, TemplateWalk
from diagnostics.origins.helm.templates.terms import ChartMark, ReleaseMark, Term, from_plain, from_values, weight
from diagnostics.origins.helm.templates.yaml_terms import from_yaml
from diagnostics.origins.helm.values.charts import Chart
from diagnostics.origins.helm.values.keys import Key, leaves, value_at
from diagnostics.origins.helm.values.options import GitPath
from diagnostics.origins.helm.values.release import HelmRelease

_KUBERNETES = "1.33.0"
"""Assumed where the Application names no version. Charts test only for old ones."""
_NOT_SERVED = re.compile(r"openshift|^(?:extensions|policy|batch|autoscaling|apps|networking\.k8s\.io)/v\dbeta")
_KIND = re.compile(r"^kind: *[\"']?(\w*)", re.MULTILINE)
_LEAST_LIKENESS = 0.6


@dataclass(frozen=True)
class TemplateOutline:
    """What one template gives."""

    chart: Chart
    file: str
    objects: list[Term]
    reads: list[Key]
    is_partial: bool
    is_refused: bool
    lacks_template: bool = False
    is_broken: bool = False
    """It could not be followed to its end."""

    @cached_property
    def plain(self) -> list[Any]:
        return [each.plain() for each in self.objects]


@dataclass(frozen=True)
class OutlinedObject:
    """One of a template's objects."""

    template: TemplateOutline
    index: int

    @property
    def term(self) -> Term:
        return self.template.objects[self.index]

    @property
    def plain(self) -> Any:
        return self.template.plain[self.index]


@dataclass
class ChartOutliner:
    """For one release, whose values or templates can be varied."""

    release: HelmRelease
    root: Chart
    budget: StepBudget = field(default_factory=StepBudget)
    is_partial: bool = False
    """Some template that `find` tried could not be followed in full."""

    @cached_property
    def _texts(self) -> dict[str, TemplateText]:
        templates = (each for chart in self.root.family() for each in chart.templates.items())
        return {path: TemplateText(path, text) for path, text in templates}

    def templates(self, values: Any) -> Iterator[tuple[Chart, str]]:
        """Those that give objects, of the charts that these values switch on."""
        charts = [self.root]
        for chart in charts:
            charts += [each for each in chart.subcharts if _is_enabled(each, values)]
            names = ((path, posixpath.basename(path)) for path in chart.templates)
            yield from ((chart, path) for path, name in names if not name.startswith("_") and name != "NOTES.txt")

    def find(self, manifest: Doc) -> OutlinedObject | None:
        kind, name, values = manifest.text("kind"), manifest.text("metadata.name"), self.release.values
        kinds = {each: set(_KIND.findall(self._texts[each[1]].text)) for each in self.templates(values)}
        # A template that spells out no kind of its own may give any.
        likely = [each for each in kinds if kind in kinds[each]]
        open_ended = [each for each in kinds if kind not in kinds[each] and (not kinds[each] or "" in kinds[each])]
        alike = []
        for chart, file in [*likely, *open_ended]:
            outline = self.outline(chart, file, values)
            self.is_partial |= outline.is_partial
            for index, found in enumerate(map(Doc, outline.plain)):
                namespaces = {found.text("metadata.namespace"), manifest.text("metadata.namespace")} - {""}
                if found.text("kind") != kind or len(namespaces) > 1:
                    continue
                if found.text("metadata.name") == name:
                    return OutlinedObject(outline, index)
                if outline.is_partial and (likeness := _likeness(found.value, manifest.value)) >= _LEAST_LIKENESS:
                    alike.append((likeness, OutlinedObject(outline, index)))
        # Its name may come from a library chart that is not in Git.
        alike.sort(key=lambda pair: -pair[0])
        return alike[0][1] if alike and (len(alike) == 1 or alike[0][0] > alike[1][0]) else None

    def outline(self, chart: Chart, file: str, values: Any, edited: Mapping[str, str] = {}) -> TemplateOutline:
        texts = self._texts | {path: TemplateText(path, text) for path, text in edited.items()}
        walk = TemplateWalk(_named(texts), self.budget)
        try:
            self.budget.spend(len(texts) // 10)
            context = self._context(chart, values)
            context.entries["Template"] = from_plain({"Name": file, "BasePath": chart.path("templates")})
            objects = [each for each in from_yaml(walk.render(texts[file], "", context)) if each.entries]
            self.budget.spend(weight(Term(objects), self.budget.left))
        except (TemplateError, RecursionError):
            return TemplateOutline(chart, file, [], walk.reads, is_partial=True, is_refused=True, is_broken=True)
        objects = [item for each in objects for item in (each.child("items").items if _is_list(each) else [each])]
        return TemplateOutline(chart, file, objects, walk.reads, walk.is_partial, walk.is_refused, walk.lacks_template)

    def _context(self, chart: Chart, values: Any) -> Term:
        options = self.release.options
        version = f"v{options.helm.text('kubeVersion').removeprefix('v') or _KUBERNETES}"
        major, _, rest = version[1:].partition(".")
        kubernetes = {"Version": version, "GitVersion": version, "Major": major, "Minor": rest.partition(".")[0]}
        metadata = {
            name[:1].upper() + name[1:]: from_plain(value, (ChartMark(chart.path("Chart.yaml"), name),))
            for name, value in (chart.metadata.value if isinstance(chart.metadata.value, dict) else {}).items()
            if isinstance(name, str)
        }
        release = {
            "Name": Term(options.release_name, (ReleaseMark("releaseName"),)),
            "Namespace": Term(options.namespace, (ReleaseMark("namespace"),)),
        }
        context = {
            "Values": self._values(chart.prefix, values),
            "Chart": metadata | ({"Name": chart.prefix[-1]} if chart.declared["alias"] else {}),
            "Release": release | {"Service": "Helm", "Revision": 1, "IsInstall": True, "IsUpgrade": False},
            "Capabilities": {
                "KubeVersion": kubernetes,
                "HelmVersion": {"Version": "v3.19.0"},
                "APIVersions": {"Has": lambda name: Term(not _NOT_SERVED.search(name.text))},
            },
            "Files": {
                "Get": lambda name: next(iter(self._files(chart, name.text).entries.values()), Term("")),
                "Glob": lambda pattern: self._files(chart, pattern.text),
            },
        }
        return from_plain(context)

    def _values(self, prefix: Key, values: Any) -> Term:
        """A subchart's `global` is its own, under that of each chart above it."""
        own = value_at(values, prefix)
        term = from_values(own if isinstance(own, dict) else {}, prefix)
        self.budget.spend(weight(term, self.budget.left) // 10)
        for depth in reversed(range(len(prefix))):
            above = value_at(values, key := (*prefix[:depth], "global"))
            upper = from_values(above if isinstance(above, dict) else {}, key)
            term.entries["global"] = _overlaid(term.child("global"), upper)
        return term

    def _files(self, chart: Chart, pattern: str) -> Term:
        self.budget.spend(1000)
        if not (path := resolve(chart.folder, pattern.lstrip("/"))) or not path.startswith(chart.path("")):
            return Term({})
        where = GitPath(chart.files, path)
        texts = chart.files.read(*(each.path for each in (where.matches() if where.is_glob else [where])))
        self.budget.spend(sum(map(len, texts.values())) // 100)
        marked = {path: Term(text, (), TemplateText(path, text).marks(0, text)) for path, text in texts.items()}
        return Term({path.removeprefix(chart.path("")): term for path, term in marked.items()})


def _named(texts: Mapping[str, TemplateText]) -> dict[str, tuple[TemplateText, str]]:
    named = {path: (text, "") for path, text in texts.items()}
    for text in texts.values():
        named |= {name: (text, name) for name in text.defined}
    return named


def _overlaid(lower: Term, upper: Term) -> Term:
    if isinstance(upper.value, dict):
        upper.value = lower.entries | {name: _overlaid(lower.child(name), each) for name, each in upper.value.items()}
    return upper


def _is_list(term: Term) -> bool:
    return term.child("kind").text == "List"


def _is_enabled(chart: Chart, values: Any) -> bool:
    """The first of its conditions that is set decides, and else its tags."""
    paths = filter(None, chart.declared.text("condition").split(","))
    conditions = [value_at(values, (*chart.prefix[:-1], *path.strip().split("."))) for path in paths]
    tags = [flag for tag in chart.declared.texts("tags") if isinstance(flag := value_at(values, ("tags", tag)), bool)]
    return next((flag for flag in conditions if isinstance(flag, bool)), any(tags) or not tags)


def _likeness(outlined: Any, rendered: Any) -> float:
    known = [(key, value) for key, value in leaves(outlined) if value and key[0] not in ("apiVersion", "kind")]
    return sum(value_at(rendered, key) == value for key, value in known) / (len(known) + 1)
