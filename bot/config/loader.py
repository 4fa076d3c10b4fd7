"""Reads the YAML file, and says where it is wrong."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.config import environment
from bot.config.schema import SECTIONS, Config
from bot.config.yaml_pitfalls import Pitfall, pitfalls_behind, pitfalls_in, unquoted_name
from diagnostics.errors import InputError
from diagnostics.text.words import code, code_list, nearest

_EXPECTED = {
    "tuple_type": "it takes a list, as in [a, b]",
    "model_type": "it takes keys with values",
    "too_short": "it needs at least one entry",
    "missing": "it is required",
    "string_type": "it takes text; put it in quotes",
    "dict_type": "it takes keys with values",
    "int_parsing": "it takes a whole number",
    "int_type": "it takes a whole number",
    "int_from_float": "it takes a whole number",
    "bool_parsing": "it takes true or false",
    "bool_type": "it takes true or false",
}


def load_config(env: Mapping[str, str]) -> Config:
    name = environment.value(env, "ARGO_WHY_CONFIG")
    return parse_config(name, read_config_text(name)) if name else Config()


def parse_config(name: str, text: str) -> Config:
    try:
        root, data = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        pitfall = next(pitfalls_behind(error, text), None)
        where, why = (f", line {pitfall.line + 1}", pitfall.words) if pitfall else (line, f"{error.problem}.")
        raise InputError(f"{code(name)}{where} is not valid YAML: {why}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{code(name)} is not valid YAML text.", "Save it as UTF-8.") from error
    except RecursionError as error:
        raise InputError(f"{code(name)} is nested too deeply to be a config.") from error
    if data is None:
        # Taken for "no teams", a file that lost its content would open every app to everyone.
        raise InputError(f"{code(name)} holds no settings.", "Fill it in, or unset ARGO_WHY_CONFIG.")
    _refuse(name, pitfalls_in(root, text))
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is what to report.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        number = _line_of(root, first["loc"])
        if first["input"] is None and any("channel" in str(step) for step in first["loc"]):
            _refuse(name, unquoted_name(number - 1, text.splitlines()[number - 1]))
        raise InputError(f"{code(name)}, line {number}: {_error_message(first)}") from error


def read_config_text(name: str) -> str:
    try:
        content = Path(name).read_bytes()
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise InputError(f"Cannot read {code(name)}: {error.strerror}.", "Correct ARGO_WHY_CONFIG.") from error
    except UnicodeError as error:
        raise InputError(f"{code(name)} is not valid YAML text.", "Save it as UTF-8.") from error
    return "".join(map(_with_tabs_only_as_indent, text.splitlines(keepends=True)))


def _with_tabs_only_as_indent(line: str) -> str:
    """YAML allows a tab anywhere else, but PyYAML does not."""
    content = line.lstrip(" \t")
    indent = line.removesuffix(content) if content.partition("#")[0].strip() else ""
    return indent + line.removeprefix(indent).replace("\t", " ")


def _refuse(name: str, pitfalls: Iterator[Pitfall]) -> None:
    if pitfall := next(pitfalls, None):
        raise InputError(f"{code(name)}, line {pitfall.line + 1}: {pitfall.words}")


def _error_message(error: ErrorDetails) -> str:
    path = error["loc"]
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path if step != "[key]")
    place = "".join(steps).lstrip(".")
    if error["type"] == "extra_forbidden":
        keys = SECTIONS[str(path[0]) if len(path) > 1 else ""].model_fields
        spelling = str(path[-1]).lower().replace("-", "_")
        near = [spelling] if spelling in keys else nearest(spelling, keys)
        hint = f"Did you mean `{near[0]}`?" if near else f"The keys here are {code_list(keys, 12)}."
        return f"{code(place)} is not a setting. {hint}"
    if error["input"] is None and error["type"] == "string_type":
        return f"{code(place)} has no value. Give it one, or take it out."
    if error["type"] == "greater_than_equal":
        return f"{code(place)} is wrong: it must be at least {error['ctx']['ge']}."
    why = _EXPECTED.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"{code(place) if place else 'the file'} is wrong: {why}."


def _line_of(node: yaml.Node | None, path: Sequence[int | str]) -> int:
    line = 0
    for step in path:
        if isinstance(node, yaml.MappingNode):
            key, node = next((pair for pair in node.value if pair[0].value == step), (None, None))
            line = key.start_mark.line if key else line
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            line = node.value[step].start_mark.line
            node = node.value[step]
    return line + 1
