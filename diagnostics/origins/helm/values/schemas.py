"""Whether a chart's `values.schema.json` forbids a value. Only its plainest rules are followed."""

import json
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.helm.values.charts import Chart
from diagnostics.origins.helm.values.keys import Key, leaves, starts_with

_TYPES = {bool: {"boolean"}, int: {"integer", "number"}, str: {"string"}}


def is_forbidden(chart: Chart, key: Key, value: Any) -> bool:
    path = chart.path("values.schema.json")
    try:
        schema = json.loads(chart.files.read(path).get(path, "{}"))
    except (ValueError, RecursionError):
        return False
    own = ((each, leaf) for each, leaf in leaves(value, key) if starts_with(each, chart.prefix))
    return any(_forbids(Doc(schema), each[len(chart.prefix) :], leaf) for each, leaf in own)


def _forbids(schema: Doc, key: Key, value: Any) -> bool:
    for part in key:
        known = schema.get("properties")
        if isinstance(part, int):
            schema = schema["items"]
        elif isinstance(known, dict) and part in known:
            schema = Doc(known[part])
        else:
            return schema.get("additionalProperties") is False and not schema["patternProperties"]
    allowed = {*schema.texts("type"), schema.text("type")} - {""}
    return bool(allowed) and not allowed & _TYPES.get(type(value), allowed)
