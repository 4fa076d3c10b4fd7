"""Reads from Kubernetes, for what lies outside an app's tree. It cannot read a Secret."""

import json
import threading
from typing import Any
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, OutOfReachError, SourceError, TooSlowError
from diagnostics.identity import ObjectRef
from diagnostics.redaction.redactor import Redactor
from diagnostics.views.doc import Doc
from diagnostics.words import code

# Kind: (API path, resource). Nothing else can be read.
READABLE = {
    "Application": ("apis/argoproj.io/v1alpha1", "applications"),
    "ConfigMap": ("api/v1", "configmaps"),
    "NetworkPolicy": ("apis/networking.k8s.io/v1", "networkpolicies"),
    "PersistentVolumeClaim": ("api/v1", "persistentvolumeclaims"),
    "Pod": ("api/v1", "pods"),
    "ReplicaSet": ("apis/apps/v1", "replicasets"),
    "ServiceAccount": ("api/v1", "serviceaccounts"),
    "StorageClass": ("apis/storage.k8s.io/v1", "storageclasses"),
}
_MOST_LISTED = 500


class Kubernetes:
    def __init__(self, kubeconfig: str | None) -> None:
        """Without a kubeconfig, it uses the pod's service account."""
        self._kubeconfig = kubeconfig
        self._lock = threading.Lock()
        self._api: Any = None

    def connect(self) -> Any:
        """The import alone takes a second or two, so it waits for the first read or for a warm-up."""
        with self._lock:
            if self._api is None:
                from kubernetes import client, config

                settings = client.Configuration()
                try:
                    if self._kubeconfig:
                        config.load_kube_config(self._kubeconfig, client_configuration=settings, persist_config=False)
                    else:
                        config.load_incluster_config(client_configuration=settings)
                except Exception as error:
                    # Only its own errors are quoted: a YAML error would quote the file, credentials and all.
                    why = str(error) if isinstance(error, config.ConfigException) else type(error).__name__
                    raise SourceError(f"The Kubernetes settings cannot be used: {code(why)}.", _CHECK) from error
                settings.retries = False
                self._api = client.ApiClient(settings)
            return self._api

    def get(self, ref: ObjectRef, deadline: Deadline) -> Doc:
        """One object or, without a name, a list."""
        if ref.kind not in READABLE:
            raise OutOfReachError(f"The bot never reads a {code(ref.kind)} through Kubernetes.")
        prefix, resource = READABLE[ref.kind]
        place = f"/namespaces/{quote(ref.namespace, safe='')}" if ref.namespace else ""
        which = f"/{quote(ref.name, safe='')}" if ref.name else f"?limit={_MOST_LISTED}"
        status, body = self._request(f"/{prefix}{place}/{resource}{which}", deadline)
        if status == 200:
            return body
        if status == 404 and body.text("reason") == "NotFound":
            raise AbsentError(f"{code(ref)} does not exist.")
        if status == 403:
            where = f" in {code(ref.namespace)}" if ref.namespace else ""
            raise DeniedError(
                f"The bot's Kubernetes account lacks `{'get' if ref.name else 'list'} {resource}`{where}."
            )
        if status == 401:
            raise SourceError("Kubernetes did not accept the bot's credentials.", _CHECK)
        raise SourceError(f"Kubernetes answered HTTP {status}.")

    def _request(self, path: str, deadline: Deadline) -> tuple[int, Doc]:
        import urllib3

        api = self.connect()
        settings = api.configuration
        # Asked anew each time, because that is when the library refreshes a token.
        headers = {auth["key"]: auth["value"] for auth in settings.auth_settings().values() if auth["value"]}
        try:
            response = api.rest_client.pool_manager.request(
                "GET", settings.host + path, headers=headers, timeout=deadline.remaining or 0.001, retries=False
            )
            return response.status, Doc(json.loads(response.data))
        except urllib3.exceptions.HTTPError as error:
            refused = isinstance(error, urllib3.exceptions.NewConnectionError)
            if isinstance(error, urllib3.exceptions.TimeoutError) and not refused:
                raise TooSlowError(f"Kubernetes did not answer within {deadline}.") from error
            reason = Redactor().text(str(error)).rpartition(": ")[2]
            raise SourceError(f"Cannot reach Kubernetes: {code(reason)}.", _CHECK) from error
        except ValueError as error:
            raise SourceError("Kubernetes answered with something that is not JSON.", _CHECK) from error


_CHECK = "Check KUBECONFIG."
