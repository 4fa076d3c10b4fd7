"""Starting and ending a sync."""

import time
from datetime import datetime
from typing import ClassVar, Literal

from diagnostics.deadline import Deadline
from diagnostics.fixes.steps.step import Controls, GuardError, Signature, Step, StepFailedError, existing
from diagnostics.identity import ObjectRef
from diagnostics.model import Json
from diagnostics.views.application import Application
from diagnostics.views.doc import Doc
from diagnostics.views.operation import Operation
from diagnostics.views.revisions import revision_label, revisions_of
from diagnostics.words import code_list

APPROVERS, MARK, INSTEAD_OF = "Approved in Slack by", "argo-why fix", "Rolled back from"
"""The names of what a sync's record in Argo CD is given."""
FAULT = "Rolled back for"
CLOSED_WINDOW = "A sync window of its project forbids a sync now, and I never go around one."
_TAKE_UP_SECONDS = 20


class StartSync(Step):
    kind: Literal["sync"] = "sync"
    revisions: tuple[str, ...]
    only: tuple[ObjectRef, ...] | None = None
    """None is the whole app."""
    dry_run: bool = False
    prune: bool = False
    replace: bool = False
    history_id: int | None = None
    """Set for a rollback."""
    fault: str = ""
    """What a rollback is for, in words."""

    @property
    def action(self) -> str:
        revision = revision_label(list(self.revisions))
        if self.history_id is not None:
            return f"roll back to {revision}"
        verb = "dry-run" if self.dry_run else "prune" if self.prune else "replace" if self.replace else "sync"
        return f"{verb} {code_list(self.only) if self.only else 'the app'} at {revision}"

    def check(self, controls: Controls) -> None:
        app = existing(controls)
        if app.busy:
            raise GuardError("Another sync is running, and Argo CD runs one at a time.")
        if not controls.get("/syncwindows", {}).flag("canSync"):
            raise GuardError(CLOSED_WINDOW)
        controls.require("sync")
        # Fails if that revision does not render. A hydrated one is plain manifests, which this route cannot show.
        if not app.is_hydrated:
            controls.get("/manifests", self._pinned(app))

    def send(self, controls: Controls, signature: Signature) -> None:
        app = existing(controls)
        if self.history_id is not None and not self._has_todays_sources(app):
            # Only this route brings back earlier source settings. It has no place for the approvers' names.
            controls.send("POST", "/rollback", right="sync", body=controls.scope | {"id": self.history_id})
        else:
            controls.send("POST", "/sync", right="sync", body=controls.scope | self._request(app, signature))

    def happened(self, controls: Controls, signature: Signature) -> bool:
        return self._own(existing(controls), signature) is not None

    def mishap(self, controls: Controls, signature: Signature) -> str:
        app = existing(controls)
        own = self._own(app, signature)
        started = revisions_of(own.doc["operation.sync"]) if own else []
        if not app.auto_sync or started in ([], list(self.revisions)):
            return ""
        return (
            f"A push came in at the last moment: Argo CD began to sync {revision_label(started)}, "
            f"and not {revision_label(list(self.revisions))}. Some or all of it may have been applied, "
            "and auto-sync may go on to deploy it."
        )

    def finished(self, controls: Controls, signature: Signature) -> bool:
        app = existing(controls)
        own = self._own(app, signature)
        if own and own.failed:
            raise StepFailedError(f"The {'dry run' if self.dry_run else 'sync'} failed.")
        return not app.busy

    def undo(self) -> Step:
        return Terminate()

    def _request(self, app: Application, signature: Signature) -> Json:
        infos = {APPROVERS: signature.approvers, MARK: signature.mark}
        request: Json = {"prune": self.prune, "dryRun": self.dry_run}
        # Under auto-sync Argo CD refuses a pinned revision, so `mishap` compares instead.
        if not app.auto_sync or self.dry_run or self.history_id is not None:
            request |= self._pinned(app)
        if retry := app.doc.get("spec.syncPolicy.retry"):
            # With `refresh`, a retry would move on to a revision that nobody approved.
            request["retryStrategy"] = {key: value for key, value in retry.items() if key != "refresh"}
        if self.only is not None:
            if not self.only:
                raise GuardError("No object is selected, which Argo CD would take for all of them.")
            request["resources"] = [ref.model_dump(include={"group", "kind", "namespace", "name"}) for ref in self.only]
        if self.replace:
            options = [*app.sync_options, "Replace=true"]
            request |= {"strategy": {"apply": {"force": True}}, "syncOptions": {"items": options}}
        if self.history_id is not None:
            request["strategy"] = {"apply": {}}
            infos[INSTEAD_OF] = " ".join(app.revisions)
            infos |= {FAULT: self.fault} if self.fault else {}
        return request | {"infos": [{"name": name, "value": value} for name, value in infos.items()]}

    def _pinned(self, app: Application) -> Json:
        if app.is_hydrated or not app.doc["spec.sources"]:
            return {"revision": self.revisions[0]}
        return {"revisions": list(self.revisions), "sourcePositions": list(range(1, len(self.revisions) + 1))}

    def _has_todays_sources(self, app: Application) -> bool:
        deploy = next((each for each in app.deploys if each.number("id") == self.history_id), Doc())
        return app.has_settings_of(deploy)

    def _own(self, app: Application, signature: Signature) -> Operation | None:
        operation = _present_operation(app)
        if self.history_id is None or self._has_todays_sources(app):
            return operation if operation.info(MARK) == signature.mark else None
        request = operation.doc["operation.sync"]
        is_rollback = request.get("syncStrategy.apply") is not None and revisions_of(request) == list(self.revisions)
        is_new = operation.started is None or operation.started >= signature.at.replace(microsecond=0)
        return operation if is_rollback and is_new else None


class Terminate(Step):
    kind: Literal["terminate"] = "terminate"
    started: datetime | None = None
    """When the sync began. None is the one that this very fix started."""

    # The controller can overwrite the request with the sync's next state.
    can_be_lost: ClassVar[bool] = True

    @property
    def action(self) -> str:
        return "terminate the sync"

    def check(self, controls: Controls) -> None:
        controls.require("sync")

    def send(self, controls: Controls, signature: Signature) -> None:
        # Argo CD cannot terminate a sync until its controller has taken it up.
        patience = Deadline(_TAKE_UP_SECONDS)
        while (own := self._running(existing(controls), signature)) and not own.phase and patience.remaining:
            time.sleep(0.02)
        if own and own.phase == "Running":
            controls.send("DELETE", "/operation", right="sync")

    def happened(self, controls: Controls, signature: Signature) -> bool:
        return self._running(existing(controls), signature) is None

    def _running(self, app: Application, signature: Signature) -> Operation | None:
        operation = _present_operation(app)
        same = operation.started == self.started if self.started else operation.info(MARK) == signature.mark
        return operation if app.busy and same else None


def _present_operation(app: Application) -> Operation:
    """A sync that was asked for has no state until the controller takes it up."""
    waiting = app.doc["operation"] and not app.operation.phase
    return Operation(app.cluster, Doc({"operation": app.doc.get("operation")})) if waiting else app.operation
