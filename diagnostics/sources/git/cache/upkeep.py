"""Keeps a clone quick to read: few packs, few refs, and a commit-graph."""

from pathlib import Path

from diagnostics.deadline import Deadline
from diagnostics.sources.git.cache.folder import CloneFolder, cache_errors
from diagnostics.sources.git.commands.program import Guard, run_git

KEPT = "refs/kept"
MOST_PACKS = 24
MOST_KEPT = 16
"""These refs only tell the host what need not be sent again. No commit is dropped with its ref."""
GRAPH_FROM_BYTES = 2**18
"""A smaller history is walked as quickly without a commit-graph."""


def tidy(folder: CloneFolder, deadline: Deadline, guard: Guard, *, new_commits: bool) -> None:
    """Safe beside readers and fetches. Needs the locks `writing` and `upkeep`."""

    def git(*arguments: str, stdin: str = "") -> str:
        return run_git(folder.git_dir, arguments, deadline, stdin=stdin.encode(), guard=guard).decode()

    with cache_errors():
        sizes = _pack_sizes(folder)
        if len(sizes) > MOST_PACKS:
            # The largest holds the first fetch, and would take most of the time.
            small = sorted(sizes, key=sizes.__getitem__)[:-1]
            start = folder.git_dir / "objects/tmp_merged"
            names = "".join(f"{pack.name}\n" for pack in small)
            merged = git("pack-objects", "--quiet", "--stdin-packs", "--delta-base-offset", str(start), stdin=names)
            _replace(small, Path(f"{start}-{merged.strip()}"), folder.packs / f"pack-{merged.strip()}")
        kept = sorted((folder.git_dir / KEPT).glob("*[0-9a-f]"), key=lambda ref: ref.stat().st_mtime_ns)
    if len(kept) > 2 * MOST_KEPT:
        git("update-ref", "--stdin", stdin="".join(f"delete {KEPT}/{ref.name}\n" for ref in kept[:-MOST_KEPT]))
    if new_commits and sum(sizes.values()) > GRAPH_FROM_BYTES:
        git("commit-graph", "write", "--reachable", "--changed-paths", "--split", "--no-progress")


def _pack_sizes(folder: CloneFolder) -> dict[Path, int]:
    """One with a `.keep` is still being fetched."""
    whole = (index.with_suffix(".pack") for index in folder.packs.glob("pack-*.idx"))
    return {pack: pack.stat().st_size for pack in whole if pack.exists() and not pack.with_suffix(".keep").exists()}


def _replace(packs: list[Path], merged: Path, place: Path) -> None:
    """Git finds a pack by its index, so that comes last and goes first."""
    place.with_suffix(".promisor").touch()
    for suffix in (".pack", ".idx"):
        merged.with_suffix(suffix).replace(place.with_suffix(suffix))
    merged.with_suffix(".rev").unlink(missing_ok=True)
    for pack in packs:
        if pack.stem != place.stem:
            for suffix in (".idx", ".pack", ".rev", ".promisor"):
                pack.with_suffix(suffix).unlink(missing_ok=True)
