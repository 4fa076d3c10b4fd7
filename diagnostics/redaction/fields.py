"""Decides, by its path, whether a field of an object is hidden whole."""

import re
from functools import lru_cache

from diagnostics.redaction.names import is_secret_flag, names_a_secret

Path = tuple[str, ...]
"""Keys from an object's root. An item of a list of named things is `[name]`."""

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
DROPPED = frozenset({"managedFields", LAST_APPLIED})
HOLD_SETTINGS = frozenset({"args", "command", "env", "data", "config", "helm"})

_SECRET_KINDS = ("Secret", "SealedSecret")
_SECRET_BODIES = frozenset({"data", "stringData", "encryptedData"})
_SETTING_LISTS = frozenset({"env", "extraEnv", "parameters", "httpHeaders", "extVars", "tlas", "args", "params"})
_SETTING_BLOBS = frozenset({"values", "valuesObject", "binaryData", "patch", "extraVars"})
_SETTINGS = _SETTING_LISTS | _SETTING_BLOBS
_HARMLESS = re.compile(
    r"true|false|yes|no|on|off|debug|info|warn|warning|error|trace|\d{1,5}(?:ms|s|m|h|[KMG]i?)?|", re.I
)
# Under these, a key that sounds secret holds a name or a label.
_NAMING = frozenset({"labels", "matchLabels", "selector", "nodeSelector", "hard", "used"})
_NAME_KEYS = frozenset({"name", "key", "kind", "namespace", "path", "apiVersion"})
_KNOWN_KINDS = frozenset(
    {
        *("Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob", "HorizontalPodAutoscaler"),
        *("Service", "Ingress", "NetworkPolicy", "PersistentVolumeClaim", "Namespace", "Node"),
        *("ResourceQuota", "LimitRange"),
    }
)
"""Their schema is fixed, and is free-form only under the keys below."""
_FREE_FORM = frozenset({"args", "command", "annotations", "httpGet", "volumeAttributes", "options", "gitRepo"})
_BODIES = frozenset({"spec", "status", "data"})


def holds_secret(kind: str, path: Path) -> bool:
    """The field's place or name says that its value is a secret."""
    if kind in _SECRET_KINDS and not _SECRET_BODIES.isdisjoint(path):
        return True
    if not path or path[-1] in _NAME_KEYS or not _NAMING.isdisjoint(path):
        return False
    return names_a_secret(name_at(path))


def is_under_secret(path: Path) -> bool:
    """The field is in a list or a map whose name says that it holds secrets, and is no reference to one."""
    above = [key for key in path[:-1] if not key.startswith("[")]
    if not any(map(names_a_secret, above)) or not _NAMING.isdisjoint(path):
        return False
    return path[-1] not in _NAME_KEYS - {"key"} and not above[-1].endswith("Ref")


def is_free_form(kind: str, path: Path) -> bool:
    """Whether people may write anything here: a command line, an annotation, or the body of a custom resource."""
    # An Application's annotations are needed to create it again. What has no kind is no object, but an event or so.
    if kind in ("Application", "") or not path:
        return "args" in path or "command" in path
    return not _FREE_FORM.isdisjoint(path) or (kind not in _KNOWN_KINDS and path[0] in _BODIES)


def name_at(path: Path) -> str:
    """What a field is called: for an env variable's `value`, the variable's name."""
    return (path[-2] if path[-1] in ("value", "string") and len(path) > 1 else path[-1]).strip("[]")


def follows_secret_flag(items: list[object], index: int) -> bool:
    return index > 0 and is_secret_flag(items[index - 1])


def may_hold_secret(path: Path, value: object) -> bool:
    """An env value, Helm value or the like: any of them can be a secret, whatever it is called."""
    if _SETTINGS.isdisjoint(path):
        return False
    in_list = any(
        key in _SETTING_LISTS and path[index + 2] in ("value", "string", "array", "map")
        for index, key in enumerate(path[:-2])
    )
    in_map = path[-2:-1] in (("env",), ("extraEnv",))
    in_blob = not _SETTING_BLOBS.isdisjoint(path) and "matchExpressions" not in path and "matchFields" not in path
    return (in_list or in_map or in_blob) and not _HARMLESS.fullmatch(str(value))


def ordinary_keys(kind: str, path: Path, holder: dict[str, object]) -> frozenset[str]:
    """Those under which only a text's own shape can make it a secret. A large app repeats the same few keys."""
    last = path[-1] if path else ""
    # An item is as guarded as its list, which is far more often in the cache.
    if _is_guarded(kind, path[:-1] if last.startswith("[") else path):
        return frozenset()
    has_secret_name = ("value" in holder or "string" in holder) and names_a_secret(last.strip("[]"))
    return _ordinary(tuple(holder), not path or has_secret_name or not HOLD_SETTINGS.isdisjoint(path))


@lru_cache(4096)
def _is_guarded(kind: str, path: Path) -> bool:
    if kind in _SECRET_KINDS or not _SETTINGS.isdisjoint(path) or is_free_form(kind, path):
        return True
    return any(names_a_secret(key) for key in path if not key.startswith("["))


@lru_cache(1024)
def _ordinary(keys: tuple[str, ...], place_matters: bool) -> frozenset[str]:
    special = {*_SETTINGS, *_FREE_FORM, *DROPPED, "data", *((*_BODIES, "value", "string") if place_matters else ())}
    usual = (key for key in keys if key not in special and str(key).isprintable())
    return frozenset(key for key in usual if not names_a_secret(name_at((str(key),))))


def step(item: object, index: int) -> str:
    name = item.get("name") if isinstance(item, dict) else None
    return f"[{name if isinstance(name, str) else index}]"


def telling_step(item: object, index: int) -> str:
    """Like `step`, but a `key` beside a `value` names the item too, where it names a secret."""
    key = item.get("key") if isinstance(item, dict) and "value" in item else None
    return f"[{key}]" if isinstance(key, str) and names_a_secret(key) else step(item, index)


def dotted(path: Path) -> str:
    """As in `spec.containers[web].image`."""
    return ".".join(path).replace(".[", "[")
