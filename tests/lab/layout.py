"""Where the lab keeps its programs and state, and which ports it uses."""

import getpass
import os
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
ARGOCD_VERSION = os.environ.get("LAB_ARGOCD", "3.4.3")
STATE = Path(os.environ.get("LAB_DIR") or Path(tempfile.gettempdir(), f"argo-why-lab-{getpass.getuser()}"))
LOCKS = Path(tempfile.gettempdir(), f"argo-why-locks-{getpass.getuser()}")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "argo-why")
TOOLS = Path(os.environ.get("LAB_TOOLS") or CACHE / f"lab-{ARGOCD_VERSION}")
CERT, KEY, KUBECONFIG = STATE / "tls.crt", STATE / "tls.key", STATE / "kubeconfig"

_FIRST_PORT = int(os.environ.get("LAB_PORT", "24801"))
PORTS = range(_FIRST_PORT, _FIRST_PORT + 19)
ETCD, ETCD_PEER, KUBE, NODE, REDIS, REPO, ARGO, GIT, ADMISSION, CLOSED, *METRICS, COMMIT, COMMIT_METRICS, GITEA = PORTS
"""Nothing listens on CLOSED."""
KUBE_URL, ARGO_URL, GIT_URL = f"https://127.0.0.1:{KUBE}", f"https://127.0.0.1:{ARGO}", f"http://127.0.0.1:{GIT}"
GITEA_URL, GITEA_HOME = f"http://127.0.0.1:{GITEA}", STATE.with_name(f"{STATE.name}-gitea")
FIRST_WITH_HYDRATOR = "2.14"
ADMIN_PASSWORD = "lab-only-password"


class LabError(RuntimeError):
    """The lab cannot run, or a step of it failed."""


class FaultMissedError(Exception):
    """A race within Argo CD went the other way, so the fault did not come about. It can be staged again."""


def has_version(oldest: str) -> bool:
    """Whether the lab's Argo CD is at least this new."""
    return [*map(int, ARGOCD_VERSION.split("."))] >= [*map(int, oldest.split("."))]
