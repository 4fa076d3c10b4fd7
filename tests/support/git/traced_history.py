"""A real repository's history, and a stand-in for Argo CD that renders its commits with the real tools."""

import json
import tempfile
from pathlib import Path

from diagnostics.deadline import Deadline
from diagnostics.model.doc import Doc
from diagnostics.model.git import GitPrefix
from diagnostics.model.identity import AppId, ObjectRef
from diagnostics.model.snapshot import ObjectField, Read, Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.slow_reads import SlowReads
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.tracing.common.traced_app import TracedApp, Tracer
from diagnostics.sources.tracing.reads import GIT_FETCHERS
from tests.support.git.rendering_argocd import project, refusal, render_source

GUILTY, OTHERS = "Checkout Team", "Search Team"
WEB = ObjectRef(cluster="in-cluster", group="apps", kind="Deployment", namespace="shop", name="web")
CONTAINER = "spec.template.spec.containers[web]"
IMAGE = f"{CONTAINER}.image"


class TracedHistory:
    """Each branch's files are kept here, so that a commit is one process."""

    def __init__(self, server, cache, files, name="shop/apps.git"):
        self.served, self.cache, self.prefix = server.repository(name), cache, server.url
        self.trees, self.tips, self._clock = {}, {}, 1_700_000_000
        self.sources = []
        self.peers = [self]
        self.renders = []
        self.outside = lambda manifests, revisions: manifests
        """Stands for what a render takes from outside Git."""
        self.first = self.commit(files, by=OTHERS)

    @property
    def head(self):
        return self.tips["main"]

    def source(self, path="", **settings):
        return {"repoURL": self.served.url, "targetRevision": "main"} | ({"path": path} if path else {}) | settings

    def commit(self, files, *, by=OTHERS, on="main", subject="Change", merging="", root=False):
        """A file's value is its text, None to delete it, or (old, new) to replace some of it."""
        parent = "" if root else self.tips.get(on, self.tips.get("main", ""))
        tree = dict(self.trees.get(parent, {}))
        for path, change in files.items():
            assert not isinstance(change, tuple) or change[0] in tree[path], change
            tree[path] = tree[path].replace(*change, 1) if isinstance(change, tuple) else change
        tree = {path: text for path, text in tree.items() if text is not None}
        self._clock += 60
        script = f"reset refs/heads/{on}\ncommit refs/heads/{on}\nmark :1\n"
        script += f"committer {by} <{by.split()[0].lower()}@example.com> {self._clock} +0000\n{_data(subject)}"
        script += f"from {parent}\n" * bool(parent) + (f"merge {self.tips[merging]}\n" if merging else "")
        script += "deleteall\n" + "".join(f"M 100644 inline {path}\n{_data(text)}" for path, text in tree.items())
        commit = self.served.git("fast-import", "--quiet", "--force", stdin=f"{script}\nget-mark :1\n".encode())
        self.trees[commit], self.tips[on] = tree, commit
        return commit

    def line(self, path, text, commit=""):
        [found] = [n for n, line in enumerate(self.trees[commit or self.head][path].split("\n"), 1) if text in line]
        return path, found

    def blame(self, *paths, before=None, after=None, culprits=()):
        suspects = tuple(ObjectField(object=WEB, path=path) for path in paths or [IMAGE])
        before, after = before or [self.first] * len(self.sources), after or [self.head] * len(self.sources)
        return self.read(Topic.GUILTY_COMMIT, before=before, after=after, suspects=suspects, culprits=culprits)

    def breaker(self):
        return self.read(Topic.BREAKING_COMMIT, before=[self.first], after=["main"])

    def read(self, topic, **about):
        repositories = Repositories([ListedHost(GitPrefix(url=self.prefix))], self.cache)
        tracer = Tracer(client=self, repositories=repositories, slow_reads=SlowReads(8), redactor=Redactor())
        app = TracedApp(tracer, AppId(instance="default", namespace="argocd", name="web"), Deadline(60))
        self.renders.clear()
        return Doc(GIT_FETCHERS.methods[topic](app, Read(topic=topic, **about)))

    def get(self, path, query, deadline, redactor=None):
        """As `ArgoClient.get`."""
        if "/projects/" in path:
            return project("*")
        if not path.endswith("/manifests"):
            sources = {"sources": self.sources} if len(self.sources) > 1 else {"source": self.sources[0]}
            spec = sources | {"destination": {"namespace": "shop"}}
            status = {"sourceType": "Directory"} if self.sources[0]["path"] == "k8s" else {}
            return Doc({"metadata": {"name": "web", "namespace": "argocd"}, "spec": spec, "status": status})
        revisions = query.get("revisions") or [query["revision"]]
        self.renders.append(revisions)
        with tempfile.TemporaryDirectory() as folder:
            roots = [self._checkout(Path(folder, str(index)), each) for index, each in enumerate(revisions)]
            rendered = render_source(self.sources[0], roots[0], roots[-1], "web")
        manifests = self.outside(rendered, revisions)
        return Doc({"manifests": [json.dumps(each) for each in manifests]})

    def _checkout(self, root, revision):
        trees = (tree for peer in self.peers for commit, tree in peer.trees.items() if commit.startswith(revision))
        if (tree := next(trees, None)) is None:
            raise refusal(f"fatal: remote error: upload-pack: not our ref {revision}")
        for path, text in tree.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        return root


def culprit_of(found):
    return found.text("commit.revision"), found.flag("confirmed")


def place_of(found):
    return found.text("origin.file"), found.number("origin.line")


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"
