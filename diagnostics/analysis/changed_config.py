"""A program that fails for no known reason may do so because of a ConfigMap that it reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from diagnostics.analysis.blame import suspect_deploys
from diagnostics.analysis.changed_values import changes_between
from diagnostics.model.diagnosis import Cause, Change, ChangedValue, Culprit
from diagnostics.model.doc import Doc
from diagnostics.text.terms import words_of
from diagnostics.views.differences import ObjectDiff
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of

CONFIG_CONTENT = Culprit(path=r"^(data|binaryData)\.", sure=False)


class _ConfigUse(NamedTuple):
    name: str
    key: str = ""
    """Empty for all of them."""


def with_changed_config(facts: Facts, cause: Cause) -> Change | None:
    """The cause's change with those ConfigMaps among its suspects, or a later deploy that changed only them."""
    change = cause.change
    culprit = next((each for each in cause.culprits if not each.sure and re.search(each.path, "].envFrom")), None)
    if not (culprit and cause.workloads) or cause.app or facts.app.is_hydrated or (change and change.sure):
        return change
    workload = cause.workloads[0]
    for deploy, earlier in suspect_deploys(facts, cause):
        before, after = tuple(revisions_of(earlier)), tuple(revisions_of(deploy))
        changes = changes_between(facts, [*before], [*after]) if before != after else []
        if changes is None:
            break
        maps = [each for each in changes if each.ref.kind == "ConfigMap" and each.action != "prune"]
        maps = [each for each in maps if each.ref.namespace == workload.namespace]
        uses = [*_uses(facts.live(workload), culprit.container)] if maps else []
        if variables := _variables_at_fault(cause):
            uses = [use._replace(key=name) for use in uses for name in variables if use.key in ("", name)]
        values = tuple(dict.fromkeys(value for item in maps for value in _used_values(item, uses)))
        if change and (change.before, change.after) == (before, after):
            return change.but(values=(*change.values, *values))
        if values:
            return Change(summary="", revision=after[0], values=values, before=before, after=after, git_only=True)
    return change


def _variables_at_fault(cause: Cause) -> list[str]:
    """Where the program says which it lacks, the other keys have no bearing."""
    sure = [culprit.path for culprit in cause.culprits if culprit.sure and r"\.env\[" in culprit.path]
    return [word for word in sorted(words_of(cause.detail)) if any(re.search(path, f".env[{word}]") for path in sure)]


def _used_values(item: ObjectDiff, uses: list[_ConfigUse]) -> Iterator[ChangedValue]:
    """A generated ConfigMap comes under a new name, so only the renders can tell which of its keys changed."""
    changed = {field.path for field in item.changes if re.search(CONFIG_CONTENT.path, field.path)}
    for use in uses:
        path = f"data.{use.key}" if use.key else ""
        if use.name == item.ref.name and (item.action == "create" or (path in changed if path else changed)):
            yield ChangedValue(object=item.ref, path=path)


def _uses(workload: Doc, name: str) -> Iterator[_ConfigUse]:
    pod = workload["spec.jobTemplate.spec.template.spec"] or workload["spec.template.spec"] or workload["spec"]
    container = pod.find("containers", "name", name) or pod.find("initContainers", "name", name)
    yield from (_ConfigUse(each.text("configMapRef.name")) for each in container.each("envFrom"))
    references = (each["valueFrom.configMapKeyRef"] for each in container.each("env"))
    yield from (_ConfigUse(each.text("name"), each.text("key")) for each in references)
    for mount in container.each("volumeMounts"):
        volume = pod.find("volumes", "name", mount.text("name"))
        for source in (each["configMap"] for each in (volume, *volume.each("projected.sources"))):
            keys = [item.text("key") for item in source.each("items")] or [mount.text("subPath")]
            yield from (_ConfigUse(source.text("name"), key) for key in keys)
