"""A Lua health check, built from what one object reports."""

import re

from diagnostics.analysis import patches
from diagnostics.model.diagnosis import Patch
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.views.conditions import GOOD_PHASES, complaints, summary_type
from diagnostics.views.facts import Facts

_WORD = re.compile(r"[A-Za-z][\w.-]{0,60}", re.ASCII)
_OPENING = """\
local status = obj.status or {}
local health = { status = "Progressing", message = "Waiting for its controller" }
if status.observedGeneration ~= nil and status.observedGeneration ~= obj.metadata.generation then
  return health
end
"""
_BY_CONDITIONS = """\
for _, condition in ipairs(status.conditions or {{}}) do
  if {failed} then
    return {{ status = "Degraded", message = condition.message }}
  elseif condition.type == "{ready}" then
    health.status = condition.status == "True" and "Healthy" or "Progressing"
    health.message = condition.message
  end
end
return health
"""
_BY_PHASE = """\
if status.phase == "{ready}" then
  return {{ status = "Healthy" }}
elseif status.phase == "{failed}" then
  return {{ status = "Degraded", message = status.message }}
end
return health
"""


def check_that_would_notice(facts: Facts, ref: ObjectRef, found: Doc) -> tuple[Patch, ...]:
    """For a failing object whose kind has no check."""
    purpose = "This is no fix: it only makes Argo CD notice such a fault."
    return tuple(patch.but(purpose=purpose) for patch in health_check(facts, ref, found))


def health_check(facts: Facts, ref: ObjectRef, found: Doc) -> tuple[Patch, ...]:
    """Nothing where the object does not show how its kind says that it is well."""
    failures = [each for each in complaints(found) if each.failing and _WORD.fullmatch(each.type)]
    phase = found.text("status.phase")
    if not found["status.conditions"] and phase in GOOD_PHASES:
        body = _BY_PHASE.format(ready=phase, failed="Failed")
    elif ready := summary_type(found):
        # Not being ready is also how a healthy object starts, so only what was seen to be a failure counts as one.
        tests = [
            f'condition.reason == "{each.reason}"'
            if each.type == ready and _WORD.fullmatch(each.reason)
            else f'condition.type == "{each.type}" and condition.status == "{each.status}"'
            for each in failures[:2]
            if each.status in ("True", "False")
        ]
        usual = 'condition.type == "Synced" and condition.status == "False"'
        if not found.find("status.conditions", "type", "Synced"):
            usual = 'condition.type == "Stalled" and condition.status == "True"'
        body = _BY_CONDITIONS.format(ready=ready, failed="\n    or ".join(dict.fromkeys([*tests, usual])))
    else:
        return ()
    opening = _OPENING if isinstance(found.get("status.observedGeneration"), int) else _OPENING.partition("if ")[0]
    return (patches.for_settings(facts, f"resource.customizations.health.{ref.group}_{ref.kind}", opening + body),)
