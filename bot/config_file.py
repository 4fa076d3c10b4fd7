"""Reads the YAML file, and says where it is wrong."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.config import SECTIONS, Config
from diagnostics.errors import InputError
from diagnostics.words import code, code_list, nearest

_EXPECTED = {
    "tuple_type": "it takes a list, as in [a, b]",
    "model_type": "it takes keys with values",
    "too_short": "it needs at least one entry",
    "missing": "it is required",
    "string_type": "it takes text; put it in quotes",
    "dict_type": "it takes keys with values",
    "int_parsing": "it takes a whole number",
    "bool_parsing": "it takes true or false",
    "bool_type": "it takes true or false",
}


def load_config(env: Mapping[str, str]) -> Config:
    name = env.get("ARGO_WHY_CONFIG", "").strip()
    if not name:
        return Config()
    try:
        # From bytes, YAML finds the encoding itself.
        content = Path(name).read_bytes()
        root, data = yaml.compose(content, yaml.SafeLoader), yaml.safe_load(content)
    except OSError as error:
        raise InputError(f"Cannot read {code(name)}: {error.strerror}.", "Correct ARGO_WHY_CONFIG.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{code(name)}{line} is not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{code(name)} is not valid YAML text.", "Save it as UTF-8.") from error
    if data is None:
        # Taken for "no teams", a file that lost its content would open every app to everyone.
        raise InputError(f"{code(name)} holds no settings.", "Fill it in, or unset ARGO_WHY_CONFIG.")
    _refuse_repeated_keys(root, name, set())
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the news.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise InputError(f"{code(name)}, line {_line_of(root, first['loc'])}: {_complaint(first)}") from error


def _complaint(error: ErrorDetails) -> str:
    path = error["loc"]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")
    if error["type"] == "extra_forbidden":
        keys = SECTIONS[str(path[0]) if len(path) > 1 else ""].model_fields
        spelling = str(path[-1]).lower().replace("-", "_")
        near = [spelling] if spelling in keys else nearest(spelling, keys)
        hint = f"Did you mean `{near[0]}`?" if near else f"The keys here are {code_list(keys, 12)}."
        return f"{code(place)} is not a setting. {hint}"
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


def _refuse_repeated_keys(node: yaml.Node | None, name: str, visited: set[int]) -> None:
    """YAML would keep the last one without a word, and a team would vanish."""
    if id(node) in visited:
        return
    visited.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeated_keys(item, name, visited)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise InputError(f"{code(name)}, line {key.start_mark.line + 1}: {code(key.value)} is there twice.")
            seen.add(str(key.value))
            _refuse_repeated_keys(value, name, visited)
