"""A Git host (/private/ wants credentials), a Helm repository (/charts/) and admission webhooks."""

import base64
import json
import os
import subprocess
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
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(STATE / "git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=self.body(), env=env, capture_output=True, check=False)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self.reply(int(headers.pop("Status", "200")[:3]), body, headers)

    def do_POST(self) -> None:
        self.do_GET()


class Admission(Handler):
    def do_POST(self) -> None:
        request = json.loads(self.body())["request"]
        image = request["object"]["spec"]["template"]["spec"]["containers"][0]["image"]
        response = {"uid": request["uid"], "allowed": True}
        if self.path.startswith("/mutate"):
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
