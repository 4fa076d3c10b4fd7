"""Two apps that claim one object."""

import re
from collections.abc import Iterator

from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.analysis.hidden_apps import HIDDEN_APP
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app
from diagnostics.text.words import code
from diagnostics.views.facts import Facts

SHARED_RESOURCE = CauseKind(
    "shared-resource",
    Family.ARGO_CD,
    Stage.AMBIGUITY,
    traits={Trait.CONTESTED, Trait.EXPLAINS_OUT_OF_SYNC},
    meaning="Two apps claim one object. The answer names both, unless its reader may not see the other.",
    in_argo_cd="OutOfSync, with a `SharedResourceWarning`.",
    in_kubectl="The object's tracking annotation or label names the app that synced last.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-options/#fail-the-sync-if-a-shared-resource-is-found",
)

_NAMED_FOR_GOOD = ("Namespace", "CustomResourceDefinition", "APIService")
_PRUNING = "Sync the owner before the other prunes, or it is deleted."
_ONE_OWNER = f"Decide which app owns it, and take it out of the other's source. {_PRUNING}"
_RENAME = "If the two need different contents, give one of them another name in Git."
_OR_ONE_OWNER = f"If not, keep it in one app and take it out of the other's source. {_PRUNING}"
_SHARED = re.compile(
    r"(?P<kind>\w+)/(?P<name>\S+) is part of (?:applications \S+ and|a different application:) (?P<other>\S+)"
)


@Detector
def shared_objects(facts: Facts) -> Iterator[Cause]:
    stops_the_sync = facts.app.operation_matters and "Shared resource found" in facts.app.operation.message
    for condition in facts.app.conditions("SharedResourceWarning"):
        message = condition.text("message")
        if not (found := _SHARED.search(message)):
            continue
        refs = tuple(ref for ref in facts.app.resources if (ref.kind, ref.name) == (found["kind"], found["name"]))
        other = "another app, which you may not see," if found["other"] == HIDDEN_APP else code(found["other"])
        yield Cause(
            id=SHARED_RESOURCE.id,
            stage=Stage.MANIFESTS if stops_the_sync else None,
            summary=f"This app and {other} both claim {code(found['kind'] + '/' + found['name'])}.",
            detail="Whichever syncs last overwrites it, so one of the two is always OutOfSync.",
            advice=_ONE_OWNER if found["kind"] in _NAMED_FOR_GOOD else f"{_RENAME} {_OR_ONE_OWNER}",
            resource=next(iter(refs), None),
            evidence=(Evidence(source="Argo CD's SharedResourceWarning", text=message),),
            commands=(argocd_app(facts, "get"),),
            subject=found["other"],
            workloads=refs,
            condition=message,
        )
