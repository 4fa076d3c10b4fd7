"""New objects that another app declares too."""

from collections.abc import Iterator

from diagnostics.analysis.hidden_apps import HIDDEN_APP
from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.outcomes import Judgement, fails
from diagnostics.model.snapshot import ObjectField, Read, Topic
from diagnostics.rules.argo_cd.sharing import shared_objects
from diagnostics.views.references import object_ref


def objects_of_other_apps(candidate: Candidate) -> Iterator[Judgement]:
    app = candidate.app
    conditions = [each.text("message") for each in app.conditions("SharedResourceWarning")]
    # Argo CD itself reports those that the app's target already holds.
    said = [text for text in conditions if any(text.startswith(f"{each.ref} ") for each in candidate.declared)]
    if new := tuple(ObjectField(object=each.ref) for each in candidate.applied if each.action == "create"):
        said += [
            f"{object_ref(app.cluster, entry)} is part of a different application: "
            f"{next((other.text('name') for other in entry.each('apps')), HIDDEN_APP)}"
            for entry in candidate.facts.doc(Read(topic=Topic.OWNERS, suspects=new)).each()
        ]
    refuses = app.has_option("FailOnSharedResource=true")
    for cause in shared_objects(candidate.reporting("SharedResourceWarning", *said)) if said else ():
        yield fails(cause, "" if refuses else "The sync itself would pass, and take the object over.")
