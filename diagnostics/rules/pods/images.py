"""Images that cannot be pulled."""

import re
from collections.abc import Iterator

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Outage, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Culprit, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.suspects import Suspect, suspects
from diagnostics.text.addresses import host_of
from diagnostics.text.words import code, code_list, error_tail, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.machine import machine_named
from diagnostics.views.pod import Container


def _registry_outage(facts: Facts, cause: Cause) -> Outage:
    cluster, host = facts.snapshot.app.prefixed(facts.app.cluster), host_of(cause.subject)
    return Outage(f"{cluster} {host}", f"cannot pull images from {code(host)} on {code(cluster)}")


IMAGE_NOT_FOUND = CauseKind(
    "image-not-found",
    Family.PODS,
    Stage.IMAGE_PULL,
    traits={Trait.ROLLBACK_HELPS},
    meaning="The image's name or tag does not exist, is malformed, or has no build for the node's architecture. "
    "The answer names the last image that worked, if a pod still runs it.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="`ImagePullBackOff`, `ErrImagePull` or `InvalidImageName`.",
    reference=f"{KUBERNETES_DOCS}/concepts/containers/images/",
)
IMAGE_PULL_AUTH = CauseKind(
    "image-pull-auth",
    Family.PODS,
    Stage.IMAGE_PULL,
    traits={Trait.ROLLBACK_HELPS},
    meaning="The registry denied access to the image. The answer names the pull secrets and, where it can see "
    "them, whether they exist.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="`ImagePullBackOff`, with `unauthorized` or `pull access denied`.",
    reference=f"{KUBERNETES_DOCS}/tasks/configure-pod-container/pull-image-private-registry/",
)
REGISTRY_UNREACHABLE = CauseKind(
    "registry-unreachable",
    Family.PODS,
    Stage.IMAGE_PULL,
    traits={Trait.ROLLBACK_HELPS},
    meaning="The node cannot reach the registry: DNS, the network, TLS or a rate limit.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="`ImagePullBackOff`, with `no such host`, `i/o timeout`, `x509` or `toomanyrequests`.",
    reference=f"{KUBERNETES_DOCS}/concepts/containers/images/",
    outage=_registry_outage,
)

_PULL_STATES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "RegistryUnavailable")
_KINDS = [
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in [
        (
            REGISTRY_UNREACHABLE.id,
            r"no such host|i/o timeout|connection (?:refused|reset|timed out)|no route to host|network is unreachable"
            r"|server misbehaving|temporary failure in name resolution|tls handshake|x509:|deadline exceeded"
            r"|client\.timeout|response to https client|toomanyrequests|too many requests|pull qps exceeded"
            r"|\b50[0234] (?:internal|bad gateway|service unavailable|gateway time)|\beof$",
        ),
        # Some runtimes try twice, and add the anonymous try's refusal to a plain "not found".
        (IMAGE_NOT_FOUND.id, r"code = NotFound|manifest unknown|name unknown"),
        (
            IMAGE_PULL_AUTH.id,
            r"unauthorized|\b403 forbidden|denied|authentication required|authorization failed"
            r"|no basic auth credentials|failed to authorize|insufficient_scope|incorrect username or password",
        ),
        (
            IMAGE_NOT_FOUND.id,
            r"not found|no match for platform|no matching manifest|no image found in|invalid reference format"
            r"|couldn't parse image|is not present with pull policy of never",
        ),
    ]
]


def classify_pull_error(message: str, image: str) -> str | None:
    # The image's own name must not decide: it may be called "access-denied-page".
    name = image.partition("@")[0].rpartition("/")[2].partition(":")[0]
    words = re.sub(rf"\S*/{re.escape(name)}[:/@\"]\S*", " ", message.replace(image, " ") if image else message)
    return next((kind for kind, pattern in _KINDS if pattern.search(words)), None)


@Detector
def unpullable_images(facts: Facts) -> Iterator[Cause]:
    for suspect in facts.derived(suspects):
        for container in suspect.pod.containers:
            if container.waiting_reason in _PULL_STATES and (cause := _pull_failure(suspect, container)):
                yield cause


def _pull_failure(suspect: Suspect, container: Container) -> Cause | None:
    # Once it backs off, an older kubelet keeps the registry's answer only in an event.
    reports = [Evidence(source=f"Container {container.name}", text=container.waiting_message)]
    reports += suspect.failed_pulls(container)
    for report in reports:
        if kind := classify_pull_error(report.text, container.image):
            summary, detail, advice = _WORDING[kind](suspect, container.image, report.text)
            return suspect.cause(
                id=kind,
                summary=summary,
                detail=sentences(detail, _last_working(suspect, container.image)),
                advice=advice,
                evidence=(report, *(event.evidence for event in suspect.events("FailedToRetrieveImagePullSecret")[:1])),
                subject=container.image,
                culprits=_culprits(suspect, kind, container.image),
                needs=_absent_pull_secrets(suspect) if kind == IMAGE_PULL_AUTH.id else (),
            )
    return None


def _culprits(suspect: Suspect, kind: str, image: str) -> tuple[Culprit, ...]:
    """A new tag explains an absent image, but only a new repository explains a refusal or a dead end."""
    pods = [node for node in suspect.facts.tree.nodes if node.is_pod and node.health == "Healthy"]
    pulled_before = any(_repository(other) == _repository(image) for pod in pods for other in pod.doc.texts("images"))
    by_image = Culprit(path=r"[iI]mage$", value=image)
    if kind == IMAGE_NOT_FOUND.id:
        # If a pod runs it, the registry has lost it since.
        return (by_image.but(tie="never") if any(image in pod.doc.texts("images") for pod in pods) else by_image,)
    part = _repository(image) if kind == IMAGE_PULL_AUTH.id else image.partition("/")[0]
    moved = () if pulled_before else (by_image.but(brings=part),)
    if kind != IMAGE_PULL_AUTH.id:
        return moved
    by_secret = Culprit(path=r"imagePullSecrets|serviceAccountName", tie="always")
    # One more pull secret does not stop the others from working.
    return *moved, by_secret.but(tie="never") if len(suspect.pod.doc.each("spec.imagePullSecrets")) > 1 else by_secret


def _absent_pull_secrets(suspect: Suspect) -> tuple[ObjectRef, ...]:
    lookups = " ".join(event.message for event in suspect.events("FailedToRetrieveImagePullSecret")[:1])
    unreadable = re.split(r",\s*", lookups.partition("(")[2].partition(")")[0])
    refs = [
        suspect.ref.neighbour("Secret", secret.text("name")) for secret in suspect.pod.doc.each("spec.imagePullSecrets")
    ]
    nodes = [suspect.facts.tree.find(ref) for ref in refs]
    return tuple(
        ref for ref, node in zip(refs, nodes, strict=True) if (not node.ref.uid if node else ref.name in unreadable)
    )


def _not_found(suspect: Suspect, image: str, error: str) -> tuple[str, str, str]:
    state = "ImagePullBackOff"
    problem, advice = "does not exist", "Correct the image's name or tag in Git, or push that image."
    if re.search(r"no match for platform|no matching manifest|no image found in", error):
        machine = machine_named(suspect.facts, suspect.ref, suspect.pod.node_name)
        platform = "/".join(machine.doc.text(f"status.nodeInfo.{key}") for key in ("operatingSystem", "architecture"))
        problem = f"has no build for its node's platform{f', {code(platform)}' if machine else ''}"
        advice = (
            "Build and push it for that architecture, or send the pod to nodes that it has a build for, with a "
            "`nodeSelector` on `kubernetes.io/arch`."
        )
    elif re.search(r"invalid reference format|couldn't parse image", error):
        state = "InvalidImageName"
        problem, advice = "is not a valid name", "Correct the image's name in Git. An empty Helm value often does this."
    elif "policy of Never" in error:
        state = "ErrImageNeverPull"
        problem, advice = "is not on the node and may not be pulled", "Set `imagePullPolicy: IfNotPresent` in Git."
    return f"The image {code(image)} {problem}, so the new pods cannot start (`{state}`).", "", advice


def _refused(suspect: Suspect, image: str, error: str) -> tuple[str, str, str]:
    summary = f"The registry denied access to {code(image)}, so the new pods cannot start (`ImagePullBackOff`)."
    # Admission copies the ServiceAccount's pull secrets to a pod that has none, so the pod's list is the one in use.
    names = [secret.text("name") for secret in suspect.pod.doc.each("spec.imagePullSecrets")]
    account = code(suspect.pod.doc.text("spec.serviceAccountName") or "default")
    spelling = "A registry answers the same for a repository that does not exist, so check the spelling too."
    if not names:
        detail = f"Neither the pod nor its ServiceAccount {account} names a pull secret."
        return summary, detail, f"Add an `imagePullSecrets` entry that can read this image. {spelling}"
    if absent := [ref.name for ref in _absent_pull_secrets(suspect)]:
        detail = f"Its pull secret {code_list(absent)} does not exist in {code(suspect.ref.namespace)}."
        return summary, detail, "Create that Secret in this namespace, or correct its name in Git."
    held = all(suspect.facts.tree.find(suspect.ref.neighbour("Secret", name)) for name in names)
    known = "exists" if held else "is not part of this app, so I cannot see if it exists"
    detail = f"The pod (ServiceAccount {account}) uses the pull secret {code_list(names)}, which {known}."
    return summary, detail, f"Renew those credentials, or give them access to this image. {spelling}"


def _unreachable(_: Suspect, image: str, error: str) -> tuple[str, str, str]:
    advice = "Check the registry's host name, whether it is up, and that the nodes may connect to it."
    if "QPS" in error:
        advice = "The kubelet limits its own pulls. Raise its `registryPullQPS`, or start fewer pods at once."
    elif re.search(r"toomanyrequests|Too Many Requests", error):
        advice = "The registry is limiting downloads. Pull with credentials, or from a mirror."
    elif "response to HTTPS client" in error:
        advice = "The registry speaks plain HTTP. Give it TLS, or list it as insecure in the nodes' container runtime."
    elif "x509" in error:
        advice = "The nodes do not trust the registry's certificate. Renew it, or install its CA on the nodes."
    summary = f"The node cannot get {code(image)} from its registry, so the new pods cannot start (`ImagePullBackOff`)."
    return summary, f"It got {code(error_tail(error))}.", advice


_WORDING = {IMAGE_NOT_FOUND.id: _not_found, IMAGE_PULL_AUTH.id: _refused, REGISTRY_UNREACHABLE.id: _unreachable}


def _last_working(suspect: Suspect, image: str) -> str:
    """What the workload's healthy pods run in this image's place."""
    tree = suspect.facts.tree
    unchanged = {container.image for container in suspect.pod.containers}
    for node in tree.descendants(tree.path(suspect.node)[0]):
        running = node.doc.texts("images")
        if node.is_pod and node.health == "Healthy" and image not in running:
            earlier = [other for other in running if other not in unchanged]
            same_repository = [other for other in earlier if _repository(other) == _repository(image)]
            if len(candidates := same_repository or earlier) == 1:
                return f"The last one that worked is {code(candidates[0])}."
    return ""


def _repository(image: str) -> str:
    return re.sub(r"(:[^:/@]*)?(@.*)?$", "", image)
