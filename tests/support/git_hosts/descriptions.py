"""The published API descriptions of GitHub and GitLab, as strict checks of requests and responses.

GitHub's is downloaded once, from npm. No package has GitLab's, so GITLAB_OPENAPI names a copy of
`doc/api/openapi/openapi_v2.yaml` from GitLab's source.
"""

import base64
import hashlib
import json
import os
import re
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import yaml
from jsonschema import Draft4Validator

from tests.lab.layout import CACHE, LabError
from tests.lab.locks import locked
from tests.lab.programs import npm

GITHUB_PACKAGE = "@octokit/openapi@23.0.2"
GITHUB_SHA512 = "pV8M7L9GY23AybNvTmo2nyjmpmnt6+2sRE/tqr0ZLQcPS4lnw7u5eZGNmwRNkBC3D7gZXbFx5AHzLUVRBXGDhg=="
GITHUB_EDITIONS = ("api.github.com", "ghes-3.17")
_GITHUB_PATHS = re.compile(
    r"/repos/\{owner\}/\{repo\}(/(git|pulls|commits|compare|statuses|issues/.*comments|installation).*)?"
    r"|/app/installations/.*"
)
_GITLAB_PATHS = re.compile(
    r"/api/v4/(projects/\{id\}(/(merge_requests|repository|statuses).*)?|personal_access_tokens/self)"
)
_SAMPLES = {"string": "text", "integer": 1, "number": 1, "boolean": False, "array": []}


class ApiDescription:
    """Reads OpenAPI 3.0 and Swagger 2.0. An object may have no key that its schema does not name."""

    def __init__(self, document):
        self._document = document
        self._resolved = {}

    def request_faults(self, route, arguments, query, body):
        """`route` is a method and a path as the description has them, and `arguments` fill the path."""
        method, path = route.split()
        if not (operation := self._document["paths"].get(path, {}).get(method.lower())):
            return [f"{route} is not described"]
        parameters = [self._target(each) for each in operation.get("parameters", [])]
        faults = []
        for place, given in (("path", arguments), ("query", query)):
            known = {each["name"]: each for each in parameters if each["in"] == place}
            faults += [f"unknown {place} parameter {name}" for name in given.keys() - known.keys()]
            faults += [f"no {name}" for name, each in known.items() if each.get("required") and name not in given]
            for name in given.keys() & known.keys():
                described = known[name].get("schema") or {
                    key: known[name][key] for key in known[name].keys() & {"type", "enum"}
                }
                schema, text = self._strict(described), given[name]
                faults += _faults(schema, int(text) if schema.get("type") == "integer" and text.isdecimal() else text)
        schema = self._schema(operation.get("requestBody", {})) or next(
            (self._strict(each["schema"]) for each in parameters if each["in"] == "body"), None
        )
        if schema or body is not None:
            faults += _faults(schema, body) if schema else ["it takes no body"]
        return [f"{route}: {fault}" for fault in faults]

    def completed(self, route, status, body):
        """With a sample for each required field that a stand-in has no use for."""
        schema = self._response_schema(route, status)
        return _completed(schema, body) if schema and status < 300 else body

    def response_faults(self, route, status, body):
        """Descriptions list few of the errors that any route can give, so those are held to the common form."""
        if status < 300 and str(status) not in self._responses(route):
            return [f"{route} does not answer {status}"]
        schema = self._response_schema(route, status)
        return [f"{route} {status}: {fault}" for fault in _faults(schema, body)] if schema else []

    def _responses(self, route):
        method, path = route.split()
        return self._document["paths"][path][method.lower()]["responses"]

    def _response_schema(self, route, status):
        common = self._document.get("components", {}).get("schemas", {}).get("basic-error")
        described = self._schema(self._responses(route).get(str(status), {}))
        return described or (self._strict(common) if common and status >= 400 else None)

    def _schema(self, holder):
        holder = self._target(holder)
        schema = holder.get("content", {}).get("application/json", holder).get("schema")
        return self._strict(schema) if schema else None

    def _target(self, node):
        return _at(self._document, node["$ref"]) if "$ref" in node else node

    def _strict(self, schema, *, closed=True):
        if reference := schema.get("$ref"):
            if (reference, closed) not in self._resolved:
                # Entered first, since a schema may refer to itself.
                self._resolved[reference, closed] = {}
                self._resolved[reference, closed].update(self._strict(self._target(schema), closed=closed))
            return self._resolved[reference, closed]
        strict = dict(schema)
        if "properties" in schema:
            strict["properties"] = {name: self._strict(each) for name, each in schema["properties"].items()}
            strict.setdefault("additionalProperties", not closed)
        if "items" in schema:
            strict["items"] = self._strict(schema["items"])
        for key in schema.keys() & {"oneOf", "anyOf", "allOf"}:
            strict[key] = [self._strict(each, closed=key != "allOf") for each in schema[key]]
        return {"anyOf": [strict, {"type": "null"}], "nullable": True} if schema.get("nullable") else strict


def _at(document, reference):
    for step in reference.split("/")[1:]:
        document = document[step]
    return document


def _faults(schema, value):
    return [f"{error.json_path}: {error.message[:200]}" for error in Draft4Validator(schema).iter_errors(value)]


def _completed(schema, value):
    if value is None:
        return None
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return None if value is ... and schema.get("nullable") else _completed(choices[0], value)
    if value is ... and "enum" in schema:
        return schema["enum"][0]
    if value is ...:
        value = _SAMPLES.get(schema.get("type"), {})
    if isinstance(value, list):
        return [_completed(schema.get("items", {}), item) for item in value]
    if isinstance(value, dict):
        fields = dict.fromkeys(schema.get("required", ()), ...) | value
        return {name: _completed(schema.get("properties", {}).get(name, {}), each) for name, each in fields.items()}
    return value


def _excerpt(document, paths):
    """These paths and all that they refer to, without examples, which is a tenth of the whole."""
    kept = {"paths": {path: item for path, item in document["paths"].items() if paths.fullmatch(path)}}
    waiting, seen = [kept["paths"]], set()
    while waiting:
        for reference in (
            set(re.findall(r'"\$ref": "(#/(?!components/examples)[^"]+)"', json.dumps(waiting.pop()))) - seen
        ):
            seen.add(reference)
            *folders, name = reference.split("/")[1:]
            holder = kept
            for folder in folders:
                holder = holder.setdefault(folder, {})
            holder[name] = _at(document, reference)
            waiting.append(holder[name])
    return kept


@cache
def github_description(edition=GITHUB_EDITIONS[0]):
    key = hashlib.sha256(f"{GITHUB_SHA512} {GITHUB_EDITIONS} {_GITHUB_PATHS.pattern}".encode()).hexdigest()[:12]
    file = CACHE / f"github-openapi-{key}.json"
    with locked("github-openapi"):
        if not file.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            file.with_suffix(".part").write_text(json.dumps(_downloaded()))
            file.with_suffix(".part").rename(file)
    return ApiDescription(json.loads(file.read_text())[edition])


def _downloaded():
    program = npm()
    env = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "pack", "--ignore-scripts", GITHUB_PACKAGE]
        if (ran := subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)).returncode:
            raise LabError(f"{GITHUB_PACKAGE} could not be had from npm: {ran.stderr[-500:]}")
        (archive,) = Path(folder).glob("*.tgz")
        if base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode() != GITHUB_SHA512:
            raise LabError(f"{GITHUB_PACKAGE} does not have its pinned hash")
        wanted = {f"package/generated/{edition}.json": edition for edition in GITHUB_EDITIONS}
        found = {}
        with tarfile.open(archive) as files:
            while len(found) < len(wanted):
                if (member := files.next()).name in wanted:
                    found[wanted[member.name]] = _excerpt(json.load(files.extractfile(member)), _GITHUB_PATHS)
        return found


@cache
def gitlab_description():
    """None without GITLAB_OPENAPI."""
    if not (path := os.environ.get("GITLAB_OPENAPI")):
        return None
    document = yaml.load(Path(path).read_text(), yaml.CSafeLoader)
    _correct_gitlab(document)
    paths = {
        path.removeprefix("/api/v4"): item for path, item in document["paths"].items() if _GITLAB_PATHS.fullmatch(path)
    }
    return ApiDescription(document | {"paths": paths})


def _correct_gitlab(document):
    """It is generated from GitLab's code, and these are the places where it contradicts GitLab's API manual."""
    project, definitions = "/api/v4/projects/{id}", document["definitions"]
    paths = {path.removeprefix(project): item for path, item in document["paths"].items() if path.startswith(project)}
    # A branch's name is given as a number.
    for parameter in paths["/repository/branches/{branch}"]["get"]["parameters"]:
        parameter["type"] = "string"
    # What only one kind of action requires is required of all.
    actions = definitions["postApiV4ProjectsIdRepositoryCommits"]["properties"]["actions"]
    actions["items"]["required"] = ["action", "file_path"]
    # A new commit or status is answered with 201.
    for path in ("/repository/commits", "/statuses/{sha}"):
        responses = paths[path]["post"]["responses"]
        responses.setdefault("201", responses.get("200"))
    # A list is given as a single item.
    for path in ("/merge_requests", "/merge_requests/{merge_request_iid}/commits"):
        listed = paths[path]["get"]["responses"]["200"]
        if "$ref" in listed["schema"]:
            listed["schema"] = {"type": "array", "items": listed["schema"]}
    # A field with no stated type is called a string, and Swagger 2.0 has no null.
    for name in ("API_Entities_MergeRequestBasic", "API_Entities_MergeRequest"):
        fields = definitions[name]["properties"]
        fields |= {field: {"type": "integer"} for field in ("source_project_id", "target_project_id")}
        for field in ("merged_at", "merge_commit_sha", "squash_commit_sha"):
            fields[field] = fields[field] | {"nullable": True}
    for name in ("API_Entities_ProjectAccess", "API_Entities_GroupAccess"):
        definitions[name]["properties"]["access_level"] = {"type": "integer"}
