"""Images that were built for another processor than their node's."""

import re

from diagnostics.analysis.catalogue import CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.logged_errors import LoggedError
from diagnostics.rules.setup.commands import BAD_COMMAND
from diagnostics.rules.setup.container_spec import mount_at
from diagnostics.rules.setup.explanations import IN_ARGO_CD, TRAITS, explained, matching
from diagnostics.rules.setup.logged_paths import failing_path
from diagnostics.text.asides import aside
from diagnostics.text.words import code

WRONG_ARCHITECTURE = CauseKind(
    "wrong-architecture",
    Family.SETUP,
    Stage.CONTAINER,
    traits=TRAITS | {Trait.NEEDS_KUBERNETES},
    meaning="An image was built for another processor than its node has. The answer names the node's architecture.",
    in_argo_cd=IN_ARGO_CD,
    in_kubectl="`CrashLoopBackOff`, with `exec format error` in the log.",
    reference="https://docs.docker.com/build/building/multi-platform/",
)

_FORMAT = re.compile(r"(?i)exec format error|cannot execute binary file")
_OLD_PROCESSOR = re.compile(
    r"(?i)CPU does not support x86-64-v\d|requires a CPU with AVX|v\d microarchitecture support"
)
_IMAGE_FIELDS = r"\]\.image$|\.(nodeSelector|affinity|tolerations)\b"
_OTHER = {"arm64": "amd64", "amd64": "arm64"}


@matching(_FORMAT, at_start=True)
def wrong_architecture(error: LoggedError) -> Cause | None:
    program = failing_path(error, _FORMAT)
    mount = mount_at(error, program)
    if mount and mount.sources:
        because = f"the script {code(program)} from {code(mount.sources[0].ref)} does not start with a `#!` line"
        advice = "Make `#!/bin/sh` its very first line in Git, or have `command` run it with `sh`."
        return explained(error, BAD_COMMAND, because, advice, at=mount.sources[0].ref, fields=r"^data\.", sure=False)
    # A shell says this of any program that it is given as a script.
    if mount or ("format error" not in error.text.lower() and error.container.spec["args"]):
        return None
    has = _architecture(error)
    platform = code(f"linux/{has}") if has else "the node's platform"
    selector = code(f"kubernetes.io/arch: {_OTHER[has]}") if has in _OTHER else "`kubernetes.io/arch`"
    is_script = program.endswith((".sh", ".py"))
    return explained(
        error,
        WRONG_ARCHITECTURE,
        f"its image {code(error.container.image)} is not built for its node's architecture"
        + (f", {code(has)}" if has else ""),
        f"Build the image for {platform} too (`docker buildx build --platform`). "
        + aside(f"If the cluster has nodes that fit the image, a `nodeSelector` of {selector} works as well."),
        fact="A script without a `#!` line fails in the same way." if is_script else "",
        fields=_IMAGE_FIELDS,
        sure=not is_script,
    )


def _architecture(error: LoggedError) -> str:
    pod = error.suspect.pod.doc
    node = ObjectRef(cluster=error.suspect.ref.cluster, kind="Node", name=pod.text("spec.nodeName"))
    found = Doc(error.suspect.facts.in_cluster(node).data) if node.name else Doc()
    return (pod.mapping("spec.nodeSelector") | found.mapping("metadata.labels")).get("kubernetes.io/arch", "")


@matching(_OLD_PROCESSOR, at_start=True)
def old_processor(error: LoggedError) -> Cause | None:
    node = error.suspect.pod.doc.text("spec.nodeName")
    because = f"its image {code(error.container.image)} needs a newer processor than the node {code(node)} has"
    advice = (
        "Use an image built for older processors, or newer nodes. On a virtual machine, pass the host's CPU through."
    )
    return explained(error, WRONG_ARCHITECTURE, because, advice, fields=_IMAGE_FIELDS)
