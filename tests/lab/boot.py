"""Brings the lab up and takes it down."""

import base64
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from diagnostics.model.base import Json
from tests.lab import layout, processes
from tests.lab.clients import apply, argo, client, kube, wait
from tests.lab.layout import ADMIN_PASSWORD, ARGO_URL, CERT, KEY, KUBECONFIG, STATE, TOOLS, LabError
from tests.lab.locks import locked
from tests.lab.manifests import crd, obj
from tests.lab.processes import start
from tests.lab.programs import lab_programs

# The first three have exactly the roles that are shipped.
_ACCOUNTS = {
    "bot": "g, bot, role:argo-why-read",
    "fixer": "g, fixer, role:argo-why-fix",
    "destroyer": "g, destroyer, role:argo-why-destructive",
    "no-logs": "p, no-logs, applications, get, */*, allow",
    "nothing": "",
}
_READY, _OWNER = STATE / "ready", STATE / "owner"
_OWNER_VARIABLE = "LAB_OWNER"


def is_up() -> bool:
    return _READY.exists() and bool(processes.running())


def up() -> None:
    lab_programs()
    down()
    for port in layout.PORTS:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise LabError(f"port {port} is taken; LAB_PORT moves the lab's ports") from error
    STATE.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(STATE.iterdir()):
        raise LabError(f"{STATE} holds files that are not the lab's; LAB_DIR names another folder")
    for folder in ("pids", "logs", "git", "tls", "ssh", "plugins", "tmp", "images", "staged", "oci"):
        (STATE / folder).mkdir()
    try:
        print("Starting Kubernetes", flush=True)
        _start_kubernetes()
        print(f"Starting Argo CD {layout.ARGOCD_VERSION}", flush=True)
        _configure_argocd()
        _start_argocd()
    except BaseException as error:
        # The logs stay, for whoever looks into it.
        processes.end_all()
        if isinstance(error, OSError | subprocess.SubprocessError):
            raise LabError(f"one of its programs does not run here ({error})") from error
        raise
    _READY.touch()


def down() -> None:
    if processes.PIDS.is_dir():
        processes.end_all()
        for folder in (STATE, layout.GITEA_HOME):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def running_lab() -> Iterator[None]:
    """Uses a lab that is already up and leaves it so; otherwise boots one and takes it down."""
    if is_up():
        yield
        return
    up()
    try:
        yield
    finally:
        down()


@contextmanager
def lab_on_demand() -> Iterator[None]:
    """Takes down, at its end, a lab that this process or any below it has booted with `ensure_up`."""
    if _OWNER_VARIABLE in os.environ:
        yield
        return
    os.environ[_OWNER_VARIABLE] = owner = secrets.token_hex(8)
    try:
        yield
    finally:
        del os.environ[_OWNER_VARIABLE]
        if _OWNER.exists() and _OWNER.read_text() == owner:
            down()


@locked("boot")
def ensure_up() -> None:
    if not is_up():
        up()
        _OWNER.write_text(os.environ[_OWNER_VARIABLE])


def _make_certificate() -> None:
    """An RSA key would cost a millisecond at each handshake. The API server cannot read the form that `req` writes."""
    key = ["ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", KEY]
    certificate = ["req", "-x509", "-key", KEY, "-days", "30", "-subj", "/CN=lab", "-out", CERT]
    for arguments in (key, [*certificate, "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]):
        subprocess.run([TOOLS / "bin/openssl", *arguments], check=True, capture_output=True)


def _start_kubernetes() -> None:
    _make_certificate()
    admin, powerless = secrets.token_hex(16), secrets.token_hex(16)
    (STATE / "kube.token").write_text(admin)
    (STATE / "tokens.csv").write_text(f"{admin},admin,1,system:masters\n{powerless},powerless,2\n")
    KUBECONFIG.write_text(kubeconfig(layout.KUBE_URL, admin))
    (STATE / "kubeconfig-powerless").write_text(kubeconfig(layout.KUBE_URL, powerless))
    etcd, peer = f"http://127.0.0.1:{layout.ETCD}", f"http://127.0.0.1:{layout.ETCD_PEER}"
    start("etcd", "etcd", "--data-dir=etcd", "--unsafe-no-fsync", f"--listen-client-urls={etcd}",
          f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peer}")  # fmt: skip
    start("apiserver", "kube-apiserver", f"--etcd-servers={etcd}", "--bind-address=127.0.0.1",
          "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", f"--secure-port={layout.KUBE}",
          f"--tls-cert-file={CERT}", f"--tls-private-key-file={KEY}", "--token-auth-file=tokens.csv",
          "--authorization-mode=RBAC", "--service-account-issuer=lab", f"--service-account-key-file={KEY}",
          f"--service-account-signing-key-file={KEY}", "--service-cluster-ip-range=198.18.0.0/16",
          "--kubelet-preferred-address-types=InternalIP", "--event-ttl=24h",
          "--enable-priority-and-fairness=false", "--allow-privileged=true")  # fmt: skip
    with kube() as api:
        wait("kube-apiserver", lambda: api.get("/readyz").is_success)
    shared = ["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200"]
    start("controller-manager", "kube-controller-manager", *shared, f"--root-ca-file={CERT}",
          f"--service-account-private-key-file={KEY}", "--controllers=*,-node-lifecycle-controller",
          f"--flex-volume-plugin-dir={STATE / 'tmp'}")  # fmt: skip
    start("scheduler", "kube-scheduler", *shared)
    start("node", sys.executable, "-m", "tests.lab.node")
    start("hosts", sys.executable, "-m", "tests.lab.hosts")


def kubeconfig(server: str, token: str) -> str:
    # On loopback, compression only costs CPU time.
    cluster = {"server": server, "certificate-authority": str(CERT), "disable-compression": True}
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "user", "user": {"token": token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "user", "namespace": "argocd"}}],
        }
    )


def _configure_argocd() -> None:
    def part(kind: str, name: str, data: dict[str, str]) -> Json:
        if kind == "Secret":
            data = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
        metadata = {"namespace": "argocd", "labels": {"app.kubernetes.io/part-of": "argocd"}}
        return obj("v1", kind, name, metadata=metadata, data=data)

    hashed = subprocess.check_output([TOOLS / "bin/argocd", "account", "bcrypt", "--password", ADMIN_PASSWORD])
    policy = (layout.PROJECT / "deploy/argocd-policy.csv").read_text() + "\n".join(_ACCOUNTS.values())
    secret = {
        "admin.password": hashed.decode().strip(),
        "admin.passwordMtime": "2020-01-01T00:00:00Z",
        "server.secretkey": secrets.token_hex(16),
        "tls.crt": CERT.read_text(),
        "tls.key": KEY.read_text(),
    }
    apply(
        obj("v1", "Namespace", "argocd"),
        crd("argoproj.io", "Application", "v1alpha1", status=False),
        crd("argoproj.io", "AppProject", "v1alpha1", status=False),
        crd("argoproj.io", "ApplicationSet", "v1alpha1"),
        part("ConfigMap", "argocd-cm", {"url": ARGO_URL} | {f"accounts.{name}": "apiKey" for name in _ACCOUNTS}),
        part("ConfigMap", "argocd-rbac-cm", {"policy.csv": policy}),
        *(part("ConfigMap", f"argocd-{name}-cm", {}) for name in ("ssh-known-hosts", "tls-certs", "gpg-keys")),
        part("Secret", "argocd-secret", secret),
    )
    everything = {
        "sourceRepos": ["*"],
        "sourceNamespaces": ["*"],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        "destinations": [{"server": "*", "namespace": "*"}],
    }
    project = obj("argoproj.io/v1alpha1", "AppProject", "default", metadata={"namespace": "argocd"}, spec=everything)
    wait("Argo CD's CRDs", lambda: apply(project))
    # Before Argo CD starts, since an edit of argocd-cm disturbs it.
    if (done := set_up_account("read")).returncode:
        raise LabError(done.stderr)


def set_up_account(*arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs the shipped script that makes the account `argo-why`."""
    own = {"PATH": f"{TOOLS / 'bin'}:{os.environ['PATH']}", "KUBECONFIG": str(KUBECONFIG), "HOME": str(STATE / "tmp")}
    script = layout.PROJECT / "deploy/argocd-account.sh"
    return subprocess.run([script, *arguments], env=own, text=True, capture_output=True)


def start_argocd_part(name: str, *more_flags: str, process: str = "") -> None:
    """Under another `process` name it is a further replica, whose flags must give it ports of its own."""
    env = {
        "ARGOCD_BINARY_NAME": f"argocd-{name}",
        "ARGOCD_FAKE_IN_CLUSTER": "true",
        "ARGOCD_GPG_ENABLED": "false",
        "ARGOCD_APPLICATION_NAMESPACES": "team-*",
        "ARGOCD_TLS_DATA_PATH": str(STATE / "tls"),
        "ARGOCD_SSH_DATA_PATH": str(STATE / "ssh"),
        "ARGOCD_PLUGINSOCKFILEPATH": str(STATE / "plugins"),
        "ARGOCD_ASK_PASS_SOCK": str(STATE / "ask-pass.sock"),
        "ARGOCD_SERVER_LOG_LEVEL": "warn",
        "ARGOCD_REPO_SERVER_LOGLEVEL": "warn",
        "TMPDIR": str(STATE / "tmp"),
        "HOME": str(STATE),
    }
    redis, repo = f"--redis=127.0.0.1:{layout.REDIS}", f"--repo-server=127.0.0.1:{layout.REPO}"
    local = ["--address=127.0.0.1", "--metrics-address=127.0.0.1"]
    addresses = zip(("metrics", "probe", "webhook"), layout.METRICS[3:], strict=True)
    flags = {
        "repo-server": [redis, *local, f"--port={layout.REPO}", f"--metrics-port={layout.METRICS[0]}"],
        "server": [redis, *local, repo, f"--port={layout.ARGO}", f"--metrics-port={layout.METRICS[1]}"],
        "commit-server": [*local, f"--port={layout.COMMIT}", f"--metrics-port={layout.COMMIT_METRICS}"],
        "application-controller": [redis, repo, f"--metrics-port={layout.METRICS[2]}"],
        "notifications": [f"--argocd-repo-server=127.0.0.1:{layout.REPO}", "--metrics-port=0"],
        "applicationset-controller": [
            f"--argocd-repo-server=127.0.0.1:{layout.REPO}",
            "--enable-progressive-syncs",
            *(f"--{use}-addr=127.0.0.1:{port}" for use, port in addresses),
        ],
    }
    if name == "application-controller" and layout.has_version(layout.FIRST_WITH_HYDRATOR):
        flags[name] += ["--hydrator-enabled", f"--commit-server=127.0.0.1:{layout.COMMIT}"]
    start(process or name, "argocd", *flags[name], *more_flags, **env)


def _start_argocd() -> None:
    start("redis", "redis-server", "--port", layout.REDIS, "--bind", "127.0.0.1", "--save", "")
    if layout.has_version(layout.FIRST_WITH_HYDRATOR):
        start_argocd_part("commit-server")
    for name in ("repo-server", "server", "application-controller", "applicationset-controller"):
        start_argocd_part(name)
    login = {"username": "admin", "password": ADMIN_PASSWORD}
    with client(ARGO_URL) as api:
        session = wait("argocd-server", lambda: api.post("/api/v1/session", json=login).json()["token"])
    (STATE / "admin.token").write_text(session)
    for name in (*_ACCOUNTS, "argo-why"):
        (STATE / f"{name}.token").write_text(new_token(name))


@locked("tokens")
def new_token(account: str, seconds: int = 0) -> str:
    """Argo CD learns of a new token a moment after it has issued it, so this waits until it works."""
    with argo() as api:
        path = f"/api/v1/account/{account}/token"
        issued: str = wait("a token", lambda: api.post(path, json={"expiresIn": seconds}).json()["token"])
    with client(ARGO_URL, issued) as api:
        wait("the new token", lambda: api.get("/api/v1/session/userinfo").json()["loggedIn"])
    return issued


@locked("tokens")
def revoke_token(account: str, issued: str) -> None:
    """Under the same lock as `new_token`, since Argo CD keeps all of an account's tokens in one value."""
    claims = json.loads(base64.urlsafe_b64decode(issued.split(".")[1] + "=="))
    with argo() as api:
        path = f"/api/v1/account/{account}/token/{claims['jti']}"
        wait("the revocation", lambda: api.request("DELETE", path, json={}).raise_for_status())
    with client(ARGO_URL, issued) as api:
        wait("the token's end", lambda: not api.get("/api/v1/session/userinfo").json().get("loggedIn"))
