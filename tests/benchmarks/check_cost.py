"""Times a check against its render and server-side diff, and counts its renders. See docs/performance.md."""

import argparse
import itertools
import json
import re
import secrets
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from bot.cli.command import collect_less_garbage
from bot.config.source_settings import live_instance
from diagnostics.model.check import CheckRequest, Outlook
from diagnostics.sources.argocd import grpc_web
from handlers.checking.requests import run_check
from tests.benchmarks.bars import Bars
from tests.benchmarks.round_trips import HANDSHAKES, longest_chain
from tests.lab import clients, shipped
from tests.lab.boot import running_lab
from tests.lab.cleanup import remove_apps
from tests.lab.layout import ARGO_URL, KUBE_URL
from tests.lab.manifests import deployment
from tests.lab.monorepo import AUTO, CHART, Monorepo, overlay
from tests.support.proxy import Proxy

MOST_OF_FLOOR = 2
MORE_OBJECTS, LISTED_APPS = 300, 30
DRY_RUN = "/application.ApplicationService/ServerSideDiff"
_MORE = """\
{{- range until (int (.Values.more | default 0)) }}
---
{{- if mod . 10 }}
apiVersion: v1
kind: ConfigMap
metadata: {name: part-{{ . }}, labels: {{ include "web.labels" $ | fromYaml | toJson }}}
data: {{ toJson $.Values.config }}
{{- else }}
DEPLOYMENT
{{- end }}
{{- end }}
""".replace("DEPLOYMENT", json.dumps(deployment("part-{{ . }}", spec={"replicas": 0})))
_editions = itertools.count()


@contextmanager
def temporary_monorepo():
    repo = Monorepo(f"bench-{secrets.token_hex(2)}-check")
    try:
        yield repo
    finally:
        remove_apps(repo.name)
        shutil.rmtree(repo.folder)


def propose(repo, files):
    """A commit that Argo CD has neither fetched nor rendered."""
    repo.git("checkout", "-qB", f"proposal-{next(_editions)}", "main")
    commit = repo.commit(files, "Propose a change")
    repo.git("checkout", "-q", "main")
    return commit


class Distance:
    """Argo CD and Kubernetes with the shipped rights, and Git. With a delay, even of 0, the first two have proxies."""

    def __init__(self, repo, folder, delay=None):
        self._settings, self.clones, self.proxies = shipped.environment(), repo.repositories(folder / "git"), []
        if delay is not None:
            self.proxies = argo, kube = [Proxy(url, keep_alive=True) for url in (ARGO_URL, KUBE_URL)]
            direct = Path(self._settings["KUBECONFIG"]).read_text()
            (folder / "kubeconfig").write_text(direct.replace(KUBE_URL, f"https://{kube.address}"))
            self._settings |= {"ARGOCD_SERVER": argo.address, "KUBECONFIG": str(folder / "kubeconfig")}
        for proxy in self.proxies:
            proxy.delay[""], proxy.connect_delay = delay, HANDSHAKES * delay
        self.connect()

    def connect(self):
        """Anew, as each run of the command line does."""
        self.instance = live_instance(self._settings, log_excerpts=False, repositories=self.clones)
        self.bare = clients.client(f"https://{self._settings['ARGOCD_SERVER']}", shipped.argo_cd_token())

    def disconnect(self):
        self.instance.client.close()
        self.bare.close()

    def exchanges(self):
        """Since the last call."""
        found = [each for proxy in self.proxies for each in proxy.exchanges]
        for proxy in self.proxies:
            proxy.exchanges.clear()
        return found

    def close(self):
        self.disconnect()
        for each in (self.clones, *self.proxies):
            each.close()


def render_and_diff(far, app, commit):
    """The two calls that a check cannot do without. Like it, this sends only the object that changes."""
    manifests = map(json.loads, far.bare.get(f"{app.path}/manifests", params={"revision": commit}).json()["manifests"])
    web = next(each for each in manifests if (each["kind"], each["metadata"]["name"]) == ("Deployment", "web"))
    web["metadata"]["namespace"] = app.name
    names = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": app.name}}
    live = grpc_web.message([*enumerate(("apps", "Deployment", app.name, "web"), 1), (6, json.dumps(names))])
    body = grpc_web.message([*enumerate((app.name, "argocd", "default"), 1), (4, live), (5, json.dumps(web))])
    answer = far.bare.post(DRY_RUN, content=grpc_web.framed(body), headers={"Content-Type": grpc_web.CONTENT_TYPE})
    assert grpc_web.status_of(answer.headers, answer.content) == (0, ""), answer.content


def check(far, app, commit):
    (report,) = run_check(far.instance, far.clones, CheckRequest(revision=commit, app=app.name)).reports
    changed = [str(each.ref) for each in report.changes]
    assert (report.outlook, changed) == (Outlook.NO_FAULT_FOUND, ["Deployment/web"]), report
    assert not any("Could not read" in each for each in report.not_checked), report


def compare(bars, far, app, values, title, rounds):
    times, requests = {render_and_diff: [], check: []}, {}
    # In turns, so that a noisy moment hits both. The first round pays for imports and is not counted.
    for _ in range(rounds + 1):
        for work, samples in times.items():
            changed = values | {"image": {"tag": f"2.0.{next(_editions)}"}}
            commit = propose(app.monorepo, {f"{CHART}/values-{app.name.rpartition('-')[2]}.yaml": changed})
            far.disconnect()
            far.connect()
            far.exchanges()
            collect_less_garbage()
            started = time.perf_counter()
            work(far, app, commit)
            samples.append(1000 * (time.perf_counter() - started))
            requests[work] = far.exchanges()
    floor, own = (statistics.median(samples[1:]) for samples in times.values())
    bars.check(own <= MOST_OF_FLOOR * floor, f"{title}: {own / floor:.2f} times")
    for (work, (_, *samples)), name in zip(times.items(), ("render and diff", "check"), strict=True):
        made = requests[work]
        calls = f"; {len(made)} requests, {longest_chain(made)} in a row" if far.proxies else ""
        bars.note(
            f"{name}: median {statistics.median(samples):.0f} ms ({min(samples):.0f} to {max(samples):.0f}){calls}"
        )


def count_renders(bars, far, repo, helm_apps):
    """Argo CD only lists the overlays' apps, and deploys none of them."""
    overlays = [repo.kustomize_app(f"team{number}") for number in range(LISTED_APPS)]
    for app in overlays:
        app.create()
    total = len(overlays) + len(helm_apps)
    for title, files, changed in (
        ("the README", {"README.md": "Read me\n"}, []),
        ("one overlay", overlay("team7", "2.0.0"), overlays[7:8]),
        ("one values file", {f"{CHART}/values-small.yaml": {"replicaCount": 3}}, helm_apps[:1]),
        ("the overlays' base", {"base/deployment.yaml": deployment(args=["--new"])}, overlays),
    ):
        request = CheckRequest(revision=propose(repo, files), repository=repo.url)
        far.exchanges()
        started = time.perf_counter()
        run_check(far.instance, far.clones, request)
        seconds, paths = time.perf_counter() - started, " ".join(each.path for each in far.exchanges())
        renders = re.findall(r"/applications/([\w-]+)/manifests", paths)
        bars.check(
            set(renders) == {app.name for app in changed},
            f"--repo, {title}: {len(changed)} of {total} apps changed; "
            f"{len(renders)} renders of {len(set(renders))} apps in {seconds:.1f} s",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--delay", type=float, default=0.1, help="seconds to add to each request")
    arguments = parser.parse_args()
    bars = Bars(f"A check against its render and server-side diff. Bar: {MOST_OF_FLOOR} times")
    with running_lab(), temporary_monorepo() as repo, tempfile.TemporaryDirectory() as folder:
        repo.commit({f"{CHART}/templates/more.yaml": _MORE}, "Allow more objects")
        sizes = {"small": {}, "large": {"more": MORE_OBJECTS}}
        apps = [repo.helm_app(size, values) for size, values in sizes.items()]
        for app in apps:
            app.start(syncPolicy=AUTO)
        for delay in (None, arguments.delay):
            with closing(Distance(repo, Path(folder), delay)) as far:
                for app, values in zip(apps, sizes.values(), strict=True):
                    title = f"{len(app.status()['resources'])} objects, {1000 * (delay or 0):.0f} ms away"
                    compare(bars, far, app, values, title, arguments.rounds)
        with closing(Distance(repo, Path(folder), 0)) as far:
            count_renders(bars, far, repo, apps)
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
