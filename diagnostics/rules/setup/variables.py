"""Environment variables that a program misses or refuses."""

import difflib
import re
from collections.abc import Iterator

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.redaction.names import names_a_secret
from diagnostics.rules.common.logged_errors import LoggedError
from diagnostics.rules.setup.container_spec import keys_of
from diagnostics.rules.setup.explanations import IN_ARGO_CD, TRAITS, also_logged, explained, matching, plain, sharpened
from diagnostics.text.words import code, code_list, sentences

BAD_VARIABLE = CauseKind(
    "bad-variable",
    Family.SETUP,
    Stage.CONTAINER,
    traits=TRAITS,
    meaning="An environment variable is misspelt or empty, or holds a value or a password that is refused. The answer "
    "names the variable and where its value comes from.",
    in_argo_cd=IN_ARGO_CD,
    in_kubectl="`CrashLoopBackOff`, with the variable or its value in the log.",
    reference=f"{KUBERNETES_DOCS}/tasks/inject-data-application/define-environment-variable-container/",
)

ENV_FIELDS = r"\]\.env(From)?\b|^(data|stringData)\b"
_MOST_SOURCES = 4
_NAME = re.compile(r"(?<![\w/.-])[A-Z][A-Z0-9]{0,40}(?:_{1,2}[A-Z0-9]{1,40}){0,12}(?![\w/-])")
_NO_VARIABLE = re.compile(
    r"ERROR|FATAL|PANIC|WARN(?:ING)?|CRITICAL|SEVERE|ERR(?:_\w+)?|ENV|UTC|GMT|HTTPS?|JSON|YAML|SQL|API|URL|TLS|SSL|JWT"
    r"|[A-Z]\d*|\w+_(?:ERROR|FOUND|FAILED|EXCEPTION)"
)
_MISSING = re.compile(
    r"(?i)not (?:been )?(?:set|defined|present|provided|specified|configured|found in)|undefined|\bunset\b"
    r"|\bmissing\b|\brequired\b|must (?:be (?:set|defined|provided|specified)|specify|set|provide)|\bempty\b|KeyError"
    r"|unbound variable|key not found|resolve placeholder|NotPresent|please (?:set|provide)|need to (?:set|specify)"
    r"|variable (?:\S{1,80} )?not found|set the \S{1,80} environment"
)
_ABOUT_VARIABLES = re.compile(r"(?i)\benv|variable|placeholder|parameter (?:null or )?not set")
_OF_SOMETHING_ELSE = re.compile(
    r"(?i)\b(?:table|column|relation|constraint|permission|privilege|header|module|symbol|constant|enum)\b"
    r"|properties of|NameError|ReferenceError"
)
# Pydantic fills a settings class from the variables that are named like its fields.
_SETTINGS_CLASS = re.compile(r"validation errors? for \w{0,60}(?:Settings|Config)\b")
_REQUIRED_FIELD = re.compile(r" (\w{1,80}) [fF]ield required")
_ALTERNATIVES = re.compile(r"(?i)\b(?:or|one of|either|also|when|if|unless)\b")
NEARBY_LINES = 6


def names_in(text: str) -> list[str]:
    return [name for name in dict.fromkeys(_NAME.findall(text)) if not _NO_VARIABLE.fullmatch(name)]


def env_sources(error: LoggedError) -> Iterator[tuple[ObjectRef, str]]:
    """Each object of `envFrom`, with its prefix."""
    for entry in error.container.spec.each("envFrom"):
        for field, kind in (("configMapRef", "ConfigMap"), ("secretRef", "Secret")):
            if name := entry.text(f"{field}.name"):
                yield error.suspect.ref.neighbour(kind, name), entry.text("prefix")


def key_reference(error: LoggedError, variable: Doc) -> tuple[ObjectRef, str] | None:
    for field, kind in (("configMapKeyRef", "ConfigMap"), ("secretKeyRef", "Secret")):
        if source := variable[f"valueFrom.{field}"]:
            return error.suspect.ref.neighbour(kind, source.text("name")), source.text("key")
    return None


def variables_of(error: LoggedError) -> tuple[dict[str, tuple[ObjectRef, str] | None], list[ObjectRef]]:
    """Each variable with the object and key that it comes from, if any; and the objects whose keys are not known."""
    origins: dict[str, tuple[ObjectRef, str] | None] = {}
    unseen = []
    for index, (ref, prefix) in enumerate(env_sources(error)):
        keys = keys_of(error, ref) if index < _MOST_SOURCES else None
        unseen += [ref] if keys is None else []
        origins |= {prefix + key: (ref, key) for key in keys or ()}
    return origins | {
        each.text("name"): key_reference(error, each) for each in error.container.spec.each("env")
    }, unseen


def place_of(origin: tuple[ObjectRef, str] | None) -> str:
    return f"the key {code(origin[1])} of {code(origin[0])}" if origin else "the container's `env` in Git"


def bad_variable(
    error: LoggedError, name: str, because: str, advice: str, at: ObjectRef | None, *, sure: bool = True
) -> Cause:
    reference = key_reference(error, error.container.spec.find("env", "name", name))
    keys = [reference[1]] if reference else [name, *(name.removeprefix(prefix) for _, prefix in env_sources(error))]
    own = "|".join(map(re.escape, dict.fromkeys(keys)))
    fields = rf"\.env\[{re.escape(name)}\]|\]\.env(From)?$|^(data|stringData)(\.({own}))?$"
    return explained(error, BAD_VARIABLE, because, advice, at=at, fields=fields, sure=sure)


@matching(_MISSING)
def missing_variable(error: LoggedError) -> Cause | None:
    text = plain(error.text)
    lines = error.log.lines
    raised = max((at for at, line in enumerate(lines) if "KeyError" in line and "KeyError" in text), default=0)
    context = " ".join((text, *lines[max(0, raised - NEARBY_LINES) : raised]))
    is_about_variables = _ABOUT_VARIABLES.search(context)
    is_of_a_dict = "KeyError: '" in text and not re.search(r"<frozen os>|/os\.py", context)
    if not is_about_variables and (is_of_a_dict or _OF_SOMETHING_ELSE.search(text)):
        return None
    names = [name for name in names_in(text) if "_" in name or is_about_variables]
    if settings := _SETTINGS_CLASS.search(text):
        names = [field.upper() for field in _REQUIRED_FIELD.findall(text, settings.end())]
    if not names:
        return None
    origins, unseen = variables_of(error)
    for name in names:
        if name in origins and (cause := _empty(error, name, origins[name])):
            return cause
    absent = [name for name in names if name not in origins]
    # "A is required when B is set" and "set A or B" name more than what is missing.
    wants_all = bool(settings) or not _ALTERNATIVES.search(text)
    if not absent or (absent[0] != names[0] and not wants_all):
        return None
    name, others = absent[0], {other.upper().replace("-", "_"): other for other in origins if other not in names}
    for near in difflib.get_close_matches(name, others, n=1, cutoff=0.8):
        if _is_misspelt(name, near):
            origin = origins[others[near]]
            is_a_key = origin and not error.container.spec.find("env", "name", others[near])
            where = code(origin[0]) if origin and is_a_key else "the container's `env`"
            because = f"it wants the variable {code(name)}, and gets {code(others[near])}"
            advice = f"Correct the name in {where}, in Git."
            return bad_variable(
                error, others[near], because, advice, origin[0] if origin and is_a_key else None, sure=not unseen
            )
    return _unset(error, absent if wants_all else [name], unseen)


def _is_misspelt(wanted: str, given: str) -> bool:
    """`DB_HOST` and `DB_PORT` are alike too, but are two variables."""
    if wanted.replace("_", "") == given.replace("_", ""):
        return True
    ours, theirs = (set(one.split("_")) - set(other.split("_")) for one, other in ((wanted, given), (given, wanted)))
    if len(ours) != 1 or len(theirs) != 1:
        return False
    one, other = ours.pop(), theirs.pop()
    alike = difflib.SequenceMatcher(None, one, other).ratio() >= 0.65
    return alike or sorted(one) == sorted(other)


def _empty(error: LoggedError, name: str, origin: tuple[ObjectRef, str] | None) -> Cause | None:
    variable = error.container.spec.find("env", "name", name)
    if not origin:
        if variable["value"] or variable["valueFrom"]:
            return None
        advice = "Give it a value in Git. If a Helm value should fill it, check that value's name."
        return bad_variable(error, name, f"its `env` sets the variable {code(name)} to nothing", advice, None)
    ref, key = origin
    optional = any(variable.flag(f"valueFrom.{field}.optional") for field in ("configMapKeyRef", "secretKeyRef"))
    keys = keys_of(error, ref)
    if optional and key not in (keys or ()):
        because = f"the variable {code(name)} comes from {place_of(origin)}, which is `optional` and absent"
        return bad_variable(
            error, name, because, "Add that key, or correct the reference in Git.", ref, sure=keys is not None
        )
    if names_in(plain(error.text)) != [name] or re.search(r"(?i)invalid|must be an?\b", error.text):
        return None
    because = f"the variable {code(name)} is empty"
    return bad_variable(
        error, name, because, f"Give {place_of(origin)} a value, then restart the pods.", ref, sure=False
    )


def _unset(error: LoggedError, names: list[str], unseen: list[ObjectRef]) -> Cause | None:
    if not error.symptom or not error.ended_it:
        return None
    secret = any(map(names_a_secret, names))
    sources = [ref for ref, prefix in env_sources(error) if not prefix and (ref.kind == "Secret" or not secret)]
    advice = f"Add {code_list(names)} to the `env` of the container {code(error.container.name)} in Git"
    advice += ", from a Secret" if secret else ""
    advice += f", or as a key of {code(sources[0])}." if sources else "."
    fact = f"Its `env` does not set that, and I cannot see the keys of {code(unseen[0])}." if unseen else ""
    return sharpened(
        error.symptom,
        detail=sentences(error.quotation, fact or "Its manifest does not set that.", also_logged(error)),
        advice=sentences(advice, error.next_step),
        fields=rf"\.env\[({'|'.join(map(re.escape, names))})\]",
        container=error.container.name,
    )
