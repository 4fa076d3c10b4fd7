"""A Git host (/private/ wants credentials), Helm repositories, an OCI registry and admission webhooks.

A repository answers late by as many seconds as its file `.git/delay` says.
"""

import base64
import hashlib
import json
import os
import subprocess
import time
from urllib.parse import urlsplit

from tests.lab.layout import ADMISSION, GIT, STATE
from tests.lab.serving import Handler, serve

_CHART_INDEX = b"apiVersion: v1\nentries:\n  shop:\n  - {name: shop, version: 1.0.0, urls: [shop-1.0.0.tgz]}\n"


class Git(Handler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path.startswith("/private/"):
            return self.reply(401, b"", {"WWW-Authenticate": 'Basic realm="git"'})
        if url.path == "/charts/index.yaml":
            return self.reply(200, _CHART_INDEX)
        if url.path.startswith("/helm/"):
            return self.reply(200, (STATE / url.path.lstrip("/")).read_bytes())
        if url.path.startswith("/v2/"):
            return self.registry(url.path)
        if (delay := STATE / "git" / url.path.split("/")[1] / ".git/delay").is_file():
            time.sleep(float(delay.read_text()))
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(STATE / "git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "HTTP_GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=self.body(), env=env, capture_output=True, check=False)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self.reply(int(headers.pop("Status", "200")[:3]), body, headers)

    def do_POST(self) -> None:
        self.do_GET()

    def do_HEAD(self) -> None:
        self.do_GET()

    def registry(self, path: str) -> None:
        """Tags and digests are files in one folder."""
        file = STATE / "oci" / path.rpartition("/")[2]
        if path == "/v2/" or path.endswith("/tags/list"):
            return self.reply(200, b'{"tags": []}')
        if not file.is_file():
            return self.reply(404, b"")
        digest = f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}"
        headers = {"Content-Type": "application/vnd.oci.image.manifest.v1+json", "Docker-Content-Digest": digest}
        return self.reply(200, file.read_bytes(), headers)


class Admission(Handler):
    def do_POST(self) -> None:
        request = json.loads(self.body())["request"]
        spec = request["object"]["spec"]
        image = spec.get("template", {"spec": spec})["spec"]["containers"][0]["image"]
        response = {"uid": request["uid"], "allowed": True}
        if self.path.startswith("/gatekeeper"):
            message = '[must-have-owner] you must provide labels: {"owner"}'
            response |= {"allowed": False, "status": {"code": 403, "message": message}}
        elif self.path.startswith("/mutate"):
            mirrored = image.replace("registry.example/", "mirror.example/")
            patch = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": mirrored}]
            response |= {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
        else:
            message = (
                f"\n\nresource Deployment/{request['namespace']}/{request['name']} was blocked due to the following"
                f" policies \n\nverify-images:\n  autogen-check-signature: 'failed to verify image {image}:"
                " .attestors[0].entries[0].keys: no signatures found'\n"
            )
            response |= {"allowed": False, "status": {"message": message}}
        review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
        self.reply(200, json.dumps(review).encode(), {"Content-Type": "application/json"})


if __name__ == "__main__":
    serve(GIT, Git, tls=False)
    serve(ADMISSION, Admission, tls=True)
