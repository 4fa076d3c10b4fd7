"""The cache of clones keeps within its size, stays tidy, and heals."""

import random
import shutil

import pytest

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.sources.git.cache import upkeep

MIB = 2**20


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def overwrite(folder, pattern, change):
    for file in folder.glob(pattern):
        content = change(file.read_bytes())
        file.unlink()
        if content is not None:
            file.write_bytes(content)


DAMAGES = {
    "removed": lambda git: shutil.rmtree(git.parents[1]),
    "emptied": lambda git: (shutil.rmtree(git), git.mkdir()),
    "config": lambda git: overwrite(git, "config", lambda _: b"[[["),
    "no packs": lambda git: overwrite(git, "objects/pack/*", lambda _: None),
    "cut packs": lambda git: overwrite(git, "objects/pack/*.pack", lambda old: old[:40]),
    "garbled packs": lambda git: overwrite(
        git, "objects/pack/*.pack", lambda old: old[:14] + bytes(len(old) - 34) + old[-20:]
    ),
    "empty indexes": lambda git: overwrite(git, "objects/pack/*.idx", lambda _: b""),
    "empty refs": lambda git: overwrite(git, "refs/kept/*", lambda _: b""),
    "killed": lambda git: [(git / name).touch() for name in ("shallow.lock", "objects/pack/tmp_pack_a", "../new-a")],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_clone_heals(repository, new_clone, tmp_path, damage):
    old = repository.commit({"app/a": "1", "app/b": "1"})
    clone = new_clone()
    clone.at(old).read("app/a")
    assert clone.downloads.jobs.wait(60)
    DAMAGES[damage](clone.downloads.folder.git_dir)
    assert clone.at(old).read("app/b") == {"app/b": "1"}
    new = repository.commit({"app/a": "2"})
    assert [entry.revision for entry in new_clone().log(new, paths=["app"])] == [new, old]
    assert not [*(tmp_path / "cache").rglob("tmp_*"), *(tmp_path / "cache").rglob("new-*")]


def test_the_least_recently_used_clone_goes_and_comes_back_when_needed(server, listing, tmp_path):
    repositories = [server.repository(f"shop/{name}.git") for name in "abc"]
    commits = [each.commit({"big": noise(400_000), "small": "1"}) for each in repositories]
    (foreign := tmp_path / "cache/notes").mkdir(parents=True)
    listed = listing(most_bytes=MIB)

    def read(index, path):
        found = listed.open(repositories[index].url, Deadline(120)).at(commits[index]).read(path)
        assert listed.wait(60)
        return found

    for index in (0, 1, 0, 2):
        read(index, "big")
    assert [listed.cache.folder_of(each.url).git_dir.exists() for each in repositories] == [True, False, True]
    assert read(1, "small") == {"small": "1"} and foreign.exists()


def test_a_repository_beyond_its_limit_is_fetched_only_once(repository, new_clone, server):
    repository.git("config", "uploadpack.allowFilter", "false")
    commit = repository.commit({"big": noise(MIB)})
    for _ in range(2):
        clone = new_clone(most_bytes=MIB)
        with pytest.raises(SourceError, match=r"more than the 0\.5 MiB .* Raise ARGO_WHY_GIT_CACHE_SIZE"):
            clone.fetch(commit)
    assert server.fetches == 1 and clone.downloads.folder.size < 1000
    assert new_clone(most_bytes=4 * MIB).at(commit).paths() == ["big"]


def test_files_beyond_the_limit_are_fetched_only_once_and_cost_no_other(repository, new_clone, server):
    commit = repository.commit({"big": noise(MIB), "small": "1"})
    files, fetches = new_clone(most_bytes=MIB).at(commit), []
    for _ in range(3):
        with pytest.raises(SourceError, match="Raise ARGO_WHY_GIT_CACHE_SIZE"):
            files.read("big")
        fetches.append(server.fetches)
    assert fetches[1] == fetches[2]
    assert files.read("small") == {"small": "1"}


def test_a_clone_that_has_filled_up_with_blobs_starts_again(repository, new_clone):
    commit = repository.commit({str(seed): noise(150_000, seed) for seed in range(4)})
    clone = new_clone(most_bytes=MIB)
    assert all(clone.at(commit).read(str(seed)) for seed in range(4))
    assert clone.downloads.folder.size < MIB / 2


def test_packs_and_refs_do_not_pile_up(repository, listing, server, monkeypatch):
    for name, value in (("MOST_PACKS", 3), ("MOST_KEPT", 1), ("GRAPH_FROM_BYTES", 0)):
        monkeypatch.setattr(upkeep, name, value)
    listed, commits = listing(), repository.commits([{"a": str(number)} for number in range(5)])
    for commit in commits:
        listed.open(repository.url, Deadline(120)).at(commit).read("a")
        assert listed.wait(60)
    git = listed.cache.folder_of(repository.url).git_dir
    assert len([*git.glob("objects/pack/*.pack")]) <= 3 and len([*git.glob("refs/kept/*")]) <= 2
    assert [*git.glob("objects/info/commit-graphs/*.graph")]
    server.answer = lambda _: (503, b"")
    clone = listing().open(repository.url, Deadline(120))
    assert [clone.at(each.revision).read("a")["a"] for each in clone.log(commits[-1], paths=["a"])] == [*"43210"]


def test_a_cache_that_cannot_be_written(listing, repository, tmp_path):
    (tmp_path / "file").touch()
    listed = listing(cache=tmp_path / "file/cache")
    for use in (listed.check_cache, lambda: listed.open(repository.url, Deadline(120)).fetch("1" * 40)):
        with pytest.raises(SourceError, match=r"Not a directory\. Set ARGO_WHY_GIT_CACHE"):
            use()
