"""Things that a container may not do for lack of a Linux capability."""

import re

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family
from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.rules.common.logged_errors import LoggedError
from diagnostics.rules.setup.container_spec import capabilities, drops, mount_at, security, user_of
from diagnostics.rules.setup.explanations import IN_ARGO_CD, TRAITS, explained, matching
from diagnostics.rules.setup.logged_paths import failing_path
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list

CAPABILITY_MISSING = CauseKind(
    "capability-missing",
    Family.SETUP,
    Stage.CONTAINER,
    traits=TRAITS,
    meaning="A container's program needs a Linux capability, or root, and its `securityContext` does not give it that.",
    in_argo_cd=IN_ARGO_CD,
    in_kubectl="`CrashLoopBackOff`, with `Operation not permitted` in the log.",
    reference=f"{KUBERNETES_DOCS}/tasks/configure-pod-container/security-context/#set-capabilities-for-a-container",
)

_NOT_PERMITTED = re.compile(
    r"(?i)operation not permitted|\bEPERM\b|you must be root|are you root|failed to lock memory"
)
_SWITCHING_USER = ("SETUID", "SETGID")
_NEEDS = {
    # An entrypoint that hands files to a user goes on to become that user.
    r"chown|chang(?:e|ing) (?:the )?ownership": ("CHOWN", *_SWITCHING_USER),
    r"set(?:res|re|e)?[ug]id|setgroups|initgroups|failed switching to|su-exec|setpriv": _SWITCHING_USER,
    r"chmod|chang(?:e|ing) (?:the )?permissions": ("FOWNER",),
    r"chroot": ("SYS_CHROOT",),
    r"iptables|nftables|netlink|TUNSETIFF|SIOCSIF": ("NET_ADMIN", "NET_RAW"),
    r"\bping\b|raw socket|icmp|pcap": ("NET_RAW",),
    r"mlock|lock memory": ("IPC_LOCK",),
    r"setrlimit|ulimit|memlock": ("SYS_RESOURCE",),
    r"ptrace": ("SYS_PTRACE",),
    r"^mount: |\bunshare\b": ("SYS_ADMIN",),
}
_BY_DEFAULT = {"CHOWN", "SETUID", "SETGID", "FOWNER", "SYS_CHROOT", "NET_RAW"}
_CANNOT_START = re.compile(r"(?i)\bexec:? (\S{1,300}): operation not permitted")
_FIELDS = r"\.securityContext\b"


@matching(_NOT_PERMITTED, at_start=True)
def missing_capability(error: LoggedError) -> Cause | None:
    if security(error, "privileged").flag():
        return None
    if (start := _CANNOT_START.search(error.text)) and capabilities(error, "drop"):
        because = f"{code(start[1])} asks for a capability that its `securityContext` drops"
        usual = "`IPC_LOCK`" if not drops(error, "NET_BIND_SERVICE") else "most often `NET_BIND_SERVICE`"
        advice = f"Add it to `capabilities.add` in Git: {usual}. `getcap` on that file names it."
        return explained(error, CAPABILITY_MISSING, because, advice, fields=_FIELDS, sure=False)
    needed = next((names for action, names in _NEEDS.items() if re.search(action, error.text, re.I)), ())
    if not needed:
        return None
    added = capabilities(error, "add")
    lacking = [name for name in needed if (drops(error, name) if name in _BY_DEFAULT else not {name, "ALL"} & added)]
    user = user_of(error)
    if user or (user is None and security(error, "runAsNonRoot").flag()):
        return None if mount_at(error, failing_path(error, _NOT_PERMITTED)) else _needs_root(error, lacking)
    if not lacking or (needed[0] not in lacking and needed != _SWITCHING_USER):
        return None
    does = "drops" if lacking[0] in _BY_DEFAULT else "does not add"
    because = f"it needs the capability {code(lacking[0])}, which its `securityContext` {does}"
    advice = f"Add {code_list(lacking)} to the container's `securityContext.capabilities.add` in Git."
    if lacking[0] in ("CHOWN", *_SWITCHING_USER):
        advice += " " + aside("Or set `runAsUser` to the user that it switches to, if the image allows that.")
    return explained(error, CAPABILITY_MISSING, because, advice, fields=_FIELDS)


def _needs_root(error: LoggedError, lacking: list[str]) -> Cause:
    """An added capability is lost again when a user other than root starts a program."""
    setting = code(f"runAsUser: {user}" if (user := user_of(error)) else "runAsNonRoot: true")
    add = f", and add {code_list(lacking)} to `capabilities.add`" if lacking else ""
    advice = f"Use an image that is made to run without root. Or set `runAsUser: 0` without `runAsNonRoot` in Git{add}."
    because = f"it does something that only root may, and runs with {setting}"
    return explained(error, CAPABILITY_MISSING, because, advice, fields=_FIELDS)
