"""One repository for many apps and several teams, most of whose commits are about something else."""

import itertools
import subprocess
import time
from pathlib import Path
from typing import Any

import yaml

from diagnostics.model.base import Json
from diagnostics.model.git import GitPrefix
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.access.tokens import StaticToken
from diagnostics.sources.git.repositories import Repositories
from tests.lab import clients
from tests.lab.app import App
from tests.lab.layout import GIT_URL, STATE, LabError
from tests.lab.manifests import WEB, deployment, obj, service
from tests.lab.node.image import Image
from tests.lab.public_chart import public_chart

OWNER = "Checkout Team"
BYSTANDERS = ("Docs Team", "Search Team", "Platform Team")
CHART = "charts/web"
AUTO = {"automated": {"prune": True}}
Files = dict[str, str | Json]
"""By path. An object is written as YAML."""


class Monorepo:
    def __init__(self, name: str) -> None:
        self.name, self.folder, self.url = name, STATE / "git" / name, f"{GIT_URL}/{name}/.git"
        self._chores = itertools.count()
        self.folder.mkdir()
        self.git("init", "-qb", "main")
        self.git("config", "uploadpack.allowFilter", "true")
        Image().publish(WEB)
        base: Files = {
            "base/kustomization.yaml": {"resources": ["deployment.yaml", "service.yaml"]},
            "base/deployment.yaml": deployment(),
            "base/service.yaml": service(),
        }
        self.commit(base | {f"{CHART}/{path}": text for path, text in public_chart().items()}, "Add the web service")

    def git(self, *args: str, author: str = OWNER) -> str:
        mail = f"{author.split()[0].lower()}@example.com"
        identity = ["-c", f"user.name={author}", "-c", f"user.email={mail}", "-c", "commit.gpgsign=false"]
        done = subprocess.run(["git", "-C", self.folder, *identity, *args], text=True, capture_output=True)
        if done.returncode:
            raise LabError(f"git {args[0]} failed: {done.stderr}")
        return done.stdout.strip()

    @property
    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    @property
    def git_entry(self) -> Json:
        """What lists it under `git` in the config."""
        return {"url": f"{GIT_URL}/", "kind": "plain"}

    @property
    def variables(self) -> dict[str, str]:
        """Those that its entry names."""
        return {}

    def repositories(self, cache: Path) -> Repositories:
        entry = self.git_entry
        token = self.variables.get(entry.get("token_variable", ""))
        return Repositories([ListedHost(GitPrefix.model_validate(entry), StaticToken(token) if token else None)], cache)

    def push(self) -> None:
        """The lab's own Git host serves this very folder."""

    def commit(self, files: Files, message: str, author: str = OWNER) -> str:
        for path, content in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        self.git("add", "-A")
        self.git("commit", "-qm", message, author=author)
        return self.head

    def unrelated_commits(self) -> str:
        """One by each of the other teams, the last of them to the README."""
        for author, path in zip(BYSTANDERS[::-1], ("ci/notes.txt", "search/notes.txt", "README.md"), strict=True):
            self.commit({path: f"Edition {next(self._chores)}\n"}, f"Fix a typo in {path}", author)
        return self.head

    def release(self, files: Files, message: str) -> str:
        """A commit among unrelated ones, as a deploy brings it. Gives that commit."""
        # Argo CD times its events to the second.
        time.sleep(1)
        self.unrelated_commits()
        own = self.commit(files, message)
        self.unrelated_commits()
        self.push()
        return own

    def slow_down(self, seconds: float) -> None:
        """Each request to its Git host."""
        (self.folder / ".git/delay").write_text(str(seconds))

    def source(self, path: str = "", **settings: Any) -> Json:
        return {"repoURL": self.url, "targetRevision": "main"} | ({"path": path} if path else {}) | settings

    def app(self, suffix: str, *sources: Json) -> "MonorepoApp":
        """Not created yet. Without a suffix it has the repository's own name."""
        app = MonorepoApp(f"{self.name}-{suffix}" if suffix else self.name, self, sources)
        clients.apply(obj("v1", "Namespace", app.name, metadata={"labels": {"app": app.name}}))
        return app

    def helm_app(self, suffix: str = "", values: Json | None = None, chart: str = CHART) -> "MonorepoApp":
        """The chart, with a values file beside it."""
        self.commit({f"{chart}/values-{suffix or 'prod'}.yaml": values or {}}, "Add an environment")
        return self.app(suffix, self.source(chart, helm={"valueFiles": [f"values-{suffix or 'prod'}.yaml"]}))

    def values_app(self, suffix: str = "", values_in: "Monorepo | None" = None) -> "MonorepoApp":
        """The chart, with a values file from a second source."""
        values_in, path = values_in or self, f"envs/{suffix or 'prod'}/values.yaml"
        values_in.commit({path: {}}, "Add an environment")
        chart = self.source(CHART, helm={"valueFiles": [f"$values/{path}"]})
        return self.app(suffix, chart, values_in.source(ref="values"))

    def kustomize_app(self, suffix: str = "") -> "MonorepoApp":
        self.commit(overlay(suffix or "prod"), "Add an environment")
        return self.app(suffix, self.source(f"overlays/{suffix or 'prod'}"))

    def under_a_parent(self, app: "MonorepoApp") -> "MonorepoApp":
        """Has a parent app create it, with auto-sync. Gives the parent."""
        self.commit({f"apps/{app.name}.yaml": app.manifest(syncPolicy=AUTO)}, "Add an app")
        parent = self.app("root", self.source("apps"))
        parent.create(syncPolicy={"automated": {"selfHeal": True}})
        parent.catch_up()
        return parent

    def under_a_set(self, app: "MonorepoApp") -> None:
        """Has an ApplicationSet of the repository's name create it, with auto-sync."""
        self.push()
        template = {"metadata": {"name": "{{name}}"}, "spec": app.manifest(syncPolicy=AUTO)["spec"]}
        spec = {"generators": [{"list": {"elements": [{"name": app.name}]}}], "template": template}
        meta = {"namespace": "argocd"}
        clients.apply(obj("argoproj.io/v1alpha1", "ApplicationSet", self.name, metadata=meta, spec=spec))


def overlay(environment: str, tag: str = "1.4.0") -> Files:
    images = [{"name": WEB.rpartition(":")[0], "newTag": tag}]
    return {f"overlays/{environment}/kustomization.yaml": {"resources": ["../../base"], "images": images}}


def _newest(source: Json) -> str:
    if "chart" in source:
        return source["targetRevision"]
    folder = STATE / "git" / source["repoURL"].removesuffix(".git").rstrip("/").rpartition("/")[2]
    return subprocess.check_output(["git", "-C", folder, "rev-parse", source["targetRevision"]], text=True).strip()


class MonorepoApp(App):
    def __init__(self, name: str, monorepo: Monorepo, sources: tuple[Json, ...]) -> None:
        super().__init__(name, new=False)
        self.repo, self.origin, self.sources = monorepo.folder, sources[0], list(sources)
        self.monorepo = monorepo

    def manifest(self, source: Json | None = None, **spec: Any) -> Json:
        return super().manifest(source, **({"sources": self.sources} if len(self.sources) > 1 else {}) | spec)

    def create(self, source: Json | None = None, **spec: Any) -> None:
        self.monorepo.push()
        super().create(source, **spec)

    def start(self, **spec: Any) -> None:
        """Create it with auto-sync, and wait until it is healthy."""
        self.create(**{"syncPolicy": AUTO} | spec)
        self.until_healthy()

    def catch_up(self) -> None:
        """Have Argo CD see each source's newest commit."""
        self.monorepo.push()

        def caught_up() -> bool:
            self.refresh()
            found = self.argo.get(self.path).json()
            wanted = [_newest(each) for each in found["spec"].get("sources") or [found["spec"]["source"]]]
            return wanted == (found["status"]["sync"].get("revisions") or [found["status"]["sync"]["revision"]])

        self.wait("the push", caught_up)

    def until_healthy(self) -> None:
        self.catch_up()
        self.settle("Synced", "Healthy", "Succeeded")

    def until_a_pod_fails(self) -> None:
        self.catch_up()
        self.until_pods("Degraded", 1)
        self.settle("Synced", "Progressing", "Succeeded")
