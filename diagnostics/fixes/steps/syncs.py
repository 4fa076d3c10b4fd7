"""Starting and ending a sync."""

import time
from datetime import datetime
from typing import ClassVar, Literal

from diagnostics.deadline import Deadline
from diagnostics.fixes.steps.step import Controls, GuardError, Signature, Step, StepFailedError, existing
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.application import Application
from diagnostics.views.operation import Operation
from diagnostics.views.revisions import revision_label, revisions_of
from diagnostics.views.rollback import APPROVERS, FAULT, INSTEAD_OF, VERSION

MARK = "argo-why fix"
"""The name of the entry in a sync's record by which a fix knows its own."""
CLOSED_WINDOW = "A sync window of its project forbids a sync now, and I never go around one."
_TAKE_UP_SECONDS = 20


class StartSync(Step):
    """The step that starts a sync or a rollback."""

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
    version: str = ""
    """The chart's version or the image's tag by which people know these revisions."""

    @property
    def destination(self) -> str:
        """What it deploys, for a sentence."""
        revision = revision_label(list(self.revisions))
        return revision if code(self.version) == revision or not self.version else f"{code(self.version)} ({revision})"

    @property
    def action(self) -> str:
        revision = self.destination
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
        if self.dry_run:
            require_harmless_dry_run(app)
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
        return self.own_operation(existing(controls), signature) is not None

    def mishap(self, controls: Controls, signature: Signature) -> str:
        app = existing(controls)
        own = self.own_operation(app, signature)
        if not own or own.revisions in ([], list(self.revisions)):
            return ""
        began = f"Argo CD began to {'dry-run' if self.dry_run else 'sync'} {revision_label(own.revisions)}"
        return sentences(
            f"A push came in at the last moment: {began}, and not {revision_label(list(self.revisions))}.",
            "Auto-sync may go on to deploy it." if app.auto_sync else "",
        )

    def finished(self, controls: Controls, signature: Signature) -> bool:
        app = existing(controls)
        own = self.own_operation(app, signature)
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
            infos |= {name: value for name, value in ((FAULT, self.fault), (VERSION, self.version)) if value}
        return request | {"infos": [{"name": name, "value": value} for name, value in infos.items()]}

    def _pinned(self, app: Application) -> Json:
        if app.is_hydrated or not app.doc["spec.sources"]:
            return {"revision": self.revisions[0]}
        return {"revisions": list(self.revisions), "sourcePositions": list(range(1, len(self.revisions) + 1))}

    def _has_todays_sources(self, app: Application) -> bool:
        deploy = next((each for each in app.deploys if each.number("id") == self.history_id), Doc())
        return app.has_settings_of(deploy)

    def own_operation(self, app: Application, signature: Signature) -> Operation | None:
        """The one that this step started, until another takes its place."""
        operation = app.latest_operation
        if self.history_id is None or operation.info(MARK) or self._has_todays_sources(app):
            return operation if operation.info(MARK) == signature.mark else None
        request = operation.doc["operation.sync"]
        is_rollback = request.get("syncStrategy.apply") is not None and revisions_of(request) == list(self.revisions)
        is_new = operation.started is None or operation.started >= signature.at.replace(microsecond=0)
        return operation if is_rollback and is_new else None


def require_harmless_dry_run(app: Application) -> None:
    """Auto-sync takes a dry run that passes for a successful sync of that revision, and acts on that."""
    if not app.auto_sync or app.sync != "OutOfSync":
        return
    if app.self_heal:
        raise GuardError(
            "Self-heal would take a dry run for a successful sync, and then really apply the changes, without hooks."
        )
    if not app.operation_is_for_target or not app.operation.phase:
        raise GuardError("Auto-sync would take a dry run for its attempt at this revision, and never deploy it.")


class Terminate(Step):
    """The step that terminates one sync."""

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
        operation = app.latest_operation
        same = operation.started == self.started if self.started else operation.info(MARK) == signature.mark
        return operation if app.busy and same else None
