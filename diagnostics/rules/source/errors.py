"""The causes for which Argo CD cannot get manifests from a source, and the errors by which each is known."""

import re
from dataclasses import dataclass

from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CAUSE_KINDS, CauseKind, Family, Outage, Trait
from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.text.addresses import host_of
from diagnostics.text.words import code
from diagnostics.views.facts import Facts


def _repository_outage(facts: Facts, cause: Cause) -> Outage:
    fault, sources = classify(cause.condition), facts.app.sources
    index = fault.source_index if fault and fault.source_index and len(sources) > 1 else 0
    host = host_of(sources[index].text("repoURL")) if 0 <= index < len(sources) else ""
    problem = "have no working credentials for" if cause.id == REPO_AUTH.id else "cannot reach"
    return Outage(host, f"{problem} {code(host)}")


REPO_AUTH = CauseKind(
    "repo-auth",
    Family.SOURCE,
    Stage.RENDER,
    traits={Trait.HARD_REFRESH_HELPS},
    meaning='Argo CD has no working credentials for the repository. Git hosts answer "repository not found" for '
    "that too.",
    in_argo_cd="Sync status Unknown, with a `ComparisonError`: `authentication required`.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/private-repositories/",
    outage=_repository_outage,
)
REPO_UNREACHABLE = CauseKind(
    "repo-unreachable",
    Family.SOURCE,
    Stage.RENDER,
    traits={Trait.HARD_REFRESH_HELPS},
    meaning="Argo CD cannot reach the repository: DNS, the network, TLS or an unknown SSH host key.",
    in_argo_cd="Sync status Unknown, with a `ComparisonError`: `no such host`, `x509` or `knownhosts`.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/private-repositories/",
    outage=_repository_outage,
)
REVISION_NOT_FOUND = CauseKind(
    "revision-not-found",
    Family.SOURCE,
    Stage.RENDER,
    traits=set(),
    meaning="The branch, tag, commit or chart version in `targetRevision` does not exist.",
    in_argo_cd="Sync status Unknown, with a `ComparisonError`: `unable to resolve … to a commit SHA`.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/tracking_strategies/",
)
PATH_NOT_FOUND = CauseKind(
    "path-not-found",
    Family.SOURCE,
    Stage.RENDER,
    traits={Trait.OF_ONE_REVISION},
    meaning="The source path does not exist at that revision.",
    in_argo_cd="Sync status Unknown, with a `ComparisonError`: `app path does not exist`.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/application-specification/",
)
RENDER_FAILED = CauseKind(
    "render-failed",
    Family.SOURCE,
    Stage.RENDER,
    traits={Trait.OF_ONE_REVISION},
    meaning="Helm, Kustomize, a plugin or the YAML parser fails. The answer gives the error, file and line. This "
    "includes a chart dependency or remote base that cannot be fetched, and a broken push that Argo CD has "
    "not seen yet.",
    in_argo_cd="Sync status Unknown, with a `ComparisonError`: `failed to generate manifest`.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/application_sources/",
)
APP_TOO_LARGE = CauseKind(
    "app-too-large",
    Family.SOURCE,
    Stage.RENDER,
    traits=set(),
    meaning="The manifests exceed one of Argo CD's size limits, which the answer names.",
    in_argo_cd="Sync status Unknown, with a `ComparisonError`: `exceeded max combined manifest file size` or "
    "`message larger than max`.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/operator-manual/security/#limiting-directory-app-memory-usage",
)

_WRAPPERS = re.compile(
    r"Failed to load target state: |failed to (?:generate manifests?|compare revisions) for source \d+ of \d+: "
    r"|rpc error: code = \w+ desc = |Manifest generation error \(cached\): |failed to execute helm template command: "
    r"|failed running helm: |\s*Use --debug flag to render out invalid YAML|<path to cached source>/?"
)
_TOOL_RUN = re.compile(
    r"`(?P<tool>[\w./-]+)(?P<verb> \w+)?.*?` failed (?:exit status \d+|timeout[^:]*)?:? ?", re.DOTALL
)
_RENDER_RUN = re.compile(
    r"`\S*(?:helm (?:template|dependency)|kustomize\S* (?:build|edit))|plugin sidecar failed|in cmp:"
)
REPO_SERVER_DOWN = re.compile(r"code = (?:Unavailable|DeadlineExceeded|Canceled)|failed to connect to repo server")
REDIS_DOWN = re.compile(r"\b(?:NOAUTH|WRONGPASS|MISCONF|READONLY|OOM command)\b|\bredis: (?:conn|all sent)|:6379\b")
# The route `manifests` gives a file's YAML error without the controller's prefix.
_OF_ANOTHER_STEP = re.compile(r'Failed to (?!load target state|unmarshal ")|error setting app health')
_OF_THE_CLUSTER = re.compile(
    r"^Failed to load target state: (?:failed to get cluster|error (?:getting cluster|synchronizing))"
)
_TOO_LARGE = re.compile(r"exceeded max combined manifest file size|message larger than max")
_KINDS = [
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in [
        (PATH_NOT_FOUND.id, r"app path (?:does not exist|is not a directory|is absolute|outside root)"),
        (
            RENDER_FAILED.id,
            r"failed to unmarshal|failed to evaluate jsonnet|found multiple objects in|out-of-bounds symlinks"
            r"|error resolving (?:helm )?value file|source referenced \"|cannot reference (?:a different|multiple) rev",
        ),
        (
            REVISION_NOT_FOUND.id,
            r"unable to resolve '.*' to a commit sha|couldn't find remote ref|reference is not a tree|not our ref"
            r"|request for unadvertised object"
            r"|unable to read tree|unknown revision|did not match any file\(s\) known to git|remote repository is empty"
            r"|chart .{1,200} not found in|(?:matching )?constraint not found|no version for constraints"
            r"|(?:pulling oci chart|get digest for revision).*not found|manifest unknown",
        ),
        (
            REPO_AUTH.id,
            r"authentication (?:required|failed)|authorization failed|unable to authenticate|repository not found"
            r"|permission denied \(publickey|could not read username|invalid (?:auth method|username or password)"
            r"|error creating ssh agent|\b40[13] (?:unauthorized|forbidden)|(?:status(?: code)?|error):? 40[13]\b"
            r"|access denied|bad credentials|unauthorized:",
        ),
        (
            REPO_UNREACHABLE.id,
            r"no such host|could not resolve host|connection (?:refused|reset|timed out)|i/o timeout|server misbehaving"
            r"|no route to host|network is unreachable|failed to connect to|client\.timeout|tls handshake|x509:"
            r"|ssl certificate problem|knownhosts:|host key verification failed"
            r"|(?:status(?: code)?|error):? (?:5\d\d|429)\b"
            r"|\b50[234] (?:bad gateway|service unavailable|gateway time)"
            r"|failed to list refs: .*(?:eof|deadline exceeded)",
        ),
    ]
]


@dataclass(frozen=True)
class SourceFault:
    """An error of a source, classified. Its id is a cause's."""

    id: str
    error: str
    """Without Argo CD's wrapping."""
    tool: str = ""
    source_index: int | None = None

    @property
    def kind(self) -> CauseKind:
        return CAUSE_KINDS[self.id]


def innermost(message: str) -> str:
    return _WRAPPERS.sub("", message).strip().rstrip(":")


def classify(message: str) -> SourceFault | None:
    """None when it is not the source's fault, or is of no known kind."""
    if _OF_ANOTHER_STEP.match(message) or _OF_THE_CLUSTER.search(message):
        return None
    position = re.search(r"for source (\d{1,4}) of \d+", message)
    index = int(position[1]) - 1 if position else None
    error = innermost(message)
    if _TOO_LARGE.search(message):
        return SourceFault(APP_TOO_LARGE.id, error, source_index=index)
    # A chart can fail with any words, "connection refused" too, so which step failed decides before the words do.
    if _RENDER_RUN.search(message):
        run = _TOOL_RUN.search(error)
        program = run["tool"].rpartition("/")[2] if run and "cmp" not in error[: run.start()] else ""
        tool = "Helm" if "helm" in program else "Kustomize" if "kustomize" in program else "The plugin"
        return SourceFault(RENDER_FAILED.id, error[run.end() :] if run else error, tool, index)
    if REPO_SERVER_DOWN.search(message) or REDIS_DOWN.search(message):
        return None
    kind = next((kind for kind, pattern in _KINDS if pattern.search(error)), None)
    return SourceFault(kind, error, "Argo CD", index) if kind else None
