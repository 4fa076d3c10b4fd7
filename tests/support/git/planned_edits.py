"""Commits to a served repository, and has the bot plan, preview and check an edit of it."""

import itertools

from diagnostics.analysis.patches import as_yaml
from diagnostics.model.edits import AskedChange
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.sources.tracing.edits.placing.patch_places import patch_places
from diagnostics.sources.tracing.edits.planning import check_commit, edit_preview, planned_edit

WEB = ObjectRef(cluster="in-cluster", group="apps", kind="Deployment", namespace="shop", name="web")
IMAGE = AskedChange(target=WEB, text="spec.template.spec.containers[web].image")
PORT = (
    WEB,
    {"spec": {"template": {"spec": {"containers": [{"name": "web", "readinessProbe": {"httpGet": {"port": 80}}}]}}}},
)
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1 # enough
  template:
    spec:
      containers:
        - name: web
          image: shop/web:1.4.0
          readinessProbe:
            httpGet: {path: /, port: 81}
"""
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "chart/values.yaml": "image:\n  tag: 1.0.0\nreplicas: 1\nprobe:\n  port: 81\n",
    "chart/templates/web.yaml": DEPLOYMENT.replace("1.4.0", "{{ .Values.image.tag }}")
    .replace("replicas: 1", "replicas: {{ .Values.replicas }}")
    .replace(" {path: /, port: 81}", "\n              path: /\n              port: {{ .Values.probe.port }}"),
    "chart/templates/random.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: key\n"
    "stringData:\n  key: {{ randAlphaNum 16 | quote }}\n",
}


def manifest(kind, name, body=""):
    return f"apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n{body}"


def patch_read(*patches):
    """Each is a target and the body of its patch."""
    asked = (AskedChange(target=target, text=as_yaml({"kind": target.kind} | body)) for target, body in patches)
    return Read(topic=Topic.PATCH, asked=tuple(asked))


class EditedRepository:
    def __init__(self, served, argocd):
        self.served, self.argocd, self.files = served, argocd, {}
        self._branches = itertools.count()

    def source(self, path="", **settings):
        return {"repoURL": self.served.url, "targetRevision": "main"} | ({"path": path} if path else {}) | settings

    def commit(self, files):
        self.files |= files
        return self.served.commit(files)

    def swapped(self, path, old, new):
        assert old in self.files[path]
        return {path: self.files[path].replace(old, new, 1)}

    def swap(self, path, old, new):
        return self.commit(self.swapped(path, old, new))

    def revert_read(self, commit, *fields, of_settings=False):
        return Read(
            topic=Topic.REVERT, matching=self.served.url, revision=commit, asked=fields, of_settings=of_settings
        )

    def place(self, read):
        app = self.argocd.traced("web")
        [found] = patch_places(app, read.but(topic=Topic.PATCH_PLACES, after=tuple(app.app.revisions)))
        return found["origin"]["file"], found["origin"]["line"], found["text"]

    def preview(self, read, app="web"):
        """Or the reason why there is none."""
        found = edit_preview(self.argocd.traced(app), read)
        return found.get("preview") or found["refused"]

    def checked(self, read, app="web", *, at="", instead=None):
        """The edit's texts, once a commit of them, or of others instead, has passed its check."""
        planned = planned_edit(self.argocd.traced(app), read, at)
        texts = dict(planned.edit.texts)
        branch = f"fix-{next(self._branches)}"
        check_commit(planned, self.served.commit(instead or texts, branch=branch, parent=planned.base.tip))
        return texts
