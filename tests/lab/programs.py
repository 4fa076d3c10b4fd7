"""Installs the programs that the lab and the browser test need, without root."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

from tests.lab.layout import ARGOCD_VERSION, CACHE, TOOLS, LabError
from tests.lab.locks import locked

# kubernetes-server brings a kubelet along. The lab never runs it.
_LAB = [
    f"argocd-cli={ARGOCD_VERSION}",
    "kubernetes-server=1.34.3",
    "kubernetes-client=1.34.3",
    "kubernetes-helm=3.19.0",
    "etcd",
    "kustomize",
    "openssl",
    "redis-server",
]
_BROWSER = ["firefox", "geckodriver", "gtk3", "alsa-lib", "nss", "xorg-libxtst", "font-ttf-noto-emoji"]


def lab_programs() -> Path:
    return _installed(TOOLS, _LAB, "Argo CD, Kubernetes and Redis (1 GB)")


def gitea_programs() -> Path:
    return _installed(CACHE / "gitea", ["gitea=1.25.5"], "Gitea (0.3 GB)")


def browser_programs() -> Path:
    return _installed(CACHE / "browser", _BROWSER, "Firefox (0.6 GB)")


def npm() -> Path:
    """The system's, or else conda-forge's. It needs its own folder on the PATH."""
    return Path(shutil.which("npm") or _installed(CACHE / "nodejs", ["nodejs"], "Node.js (0.2 GB)") / "bin/npm")


@locked("alertmanager")
def alertmanager() -> Path:
    """The system's, or else Debian's package, unpacked without root: conda-forge has none. Run it in its folder."""
    if found := shutil.which("prometheus-alertmanager") or shutil.which("alertmanager"):
        return Path(found)
    folder = CACHE / "alertmanager"
    program = folder / "alertmanager"
    if not program.exists():
        for part in ("lists/partial", "archives/partial"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        apt = ["apt-get", "-qq", "-o", f"Dir::State::lists={folder / 'lists'}", "-o", f"Dir::Cache={folder}"]
        try:
            for command in (["update"], ["download", "prometheus-alertmanager"]):
                subprocess.run([*apt, *command], cwd=folder, check=True, capture_output=True)
            subprocess.run(["dpkg-deb", "-x", max(folder.glob("*.deb")), folder], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise LabError(f"Alertmanager could not be had from apt ({error}); put it on the PATH") from error
        # Debian's build has its templates' path compiled in. This one is as long, and relative to the program's folder.
        unpacked = Path(shutil.copy(folder / "usr/bin/prometheus-alertmanager", folder / "copy"))
        unpacked.write_bytes(unpacked.read_bytes().replace(b"/usr/share/prometheus/", b"usr//share/prometheus/"))
        unpacked.rename(program)
    return program


def _installed(prefix: Path, packages: list[str], what: str) -> Path:
    with locked(f"install-{prefix.name}"):
        return _install_once(prefix, packages, what)


def _install_once(prefix: Path, packages: list[str], what: str) -> Path:
    stamp = prefix / "argo-why-packages.txt"
    wanted = "\n".join(packages)
    if stamp.exists() and stamp.read_text() == wanted:
        return prefix
    if sys.platform != "linux":
        raise LabError("it needs Linux")
    print(f"Installing {what} into {prefix}, the first time only", flush=True)
    try:
        asyncio.run(_install(prefix, packages))
    except Exception as error:
        raise LabError(f"its programs could not be installed from conda-forge ({error})") from error
    stamp.write_text(wanted)
    return prefix


async def _install(prefix: Path, packages: list[str]) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=sys.stdout.isatty())
