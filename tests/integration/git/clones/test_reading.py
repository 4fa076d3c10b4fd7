"""Commits and files, read from a real Git host."""

import codecs
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, SourceError
from diagnostics.sources.git.objects.store import LARGEST_FILE

LINK, SUBMODULE = "120000", "160000"


def test_history(repository, new_clone):
    first, second, third = repository.commits([{"a/x": "1"}, {"b/x": "1"}, {"a/x": "2"}], "Größer\n\nBody")
    side = repository.commit({"c": "1"}, branch="side", parent=first)
    apart = repository.commit({"d": "1"}, branch="apart", parent="")
    clone = new_clone()
    entry = clone.entry(third)
    assert (entry.revision, entry.parents, entry.subject) == (third, (second,), "Größer")
    assert (entry.author, entry.email, entry.date.timestamp()) == ("Shop Team", "shop@example.com", 1_700_000_003)

    def log(**how):
        return [each.revision for each in clone.log(third, **how)]

    assert log() == log(paths=[""]) == [third, second, first]
    assert log(paths=["./a/", "../outside"]) == [third, first]
    assert log(since=first, paths=["/b"]) == [second]
    assert log(paths=["../outside"]) == log(paths=["*"]) == log(paths=["--all"]) == []
    assert (clone.merge_base(third, side), clone.merge_base(third, apart)) == (first, "")
    assert clone.changed_paths(first, third) == ["a/x", "b/x"]
    assert clone.changed_paths(f"{third}^", third) == ["a/x"]
    with pytest.raises(AbsentError, match="is no commit"):
        clone.log("--all")


def test_only_a_branch_is_a_branch(repository, new_clone):
    head = repository.commit({"a": "1"})
    release = repository.commit({"a": "2"}, branch="release/main", parent=head)
    repository.git("branch", "both", head)
    for tag in ("v1", "both"):
        repository.git("tag", tag, head)
    clone = new_clone()
    assert {clone.branch(name) for name in ("", "HEAD", "main", "refs/heads/main")} == {("main", head)}
    assert clone.branch("release/main") == ("release/main", release)
    assert {clone.branch(name) for name in ("v1", "both", head, "1.*", "--upload-pack=x", "a\0b", "refs/tags/v1")} == {
        None
    }


def test_the_id_of_an_annotated_tag_stands_for_its_commit(repository, new_clone):
    commit = repository.commit({"a": "1"})
    repository.git("-c", "user.name=Shop Team", "-c", "user.email=shop@example.com", "tag", "-m", "One", "v1", commit)
    tag, clone = repository.git("rev-parse", "v1"), new_clone()
    assert (clone.at(tag).read("a"), clone.entry(tag).revision) == ({"a": "1"}, commit)


def test_odd_names_and_encodings_survive(repository, new_clone):
    names = ["-rf", "a b/c\nd.yaml", "ü/*.yaml", ":(top)x", 'q"\t\\', "latin\udce9"]
    contents = {
        "bom": codecs.BOM_UTF8 + b"a: 1\r\n",
        "wide": codecs.BOM_UTF16_BE + "a: 1\r\n".encode("utf-16-be"),
        "binary": b"\xff\xfe\0\xd8\1",
        "empty": b"",
    }
    first, commit = repository.commits([contents, dict.fromkeys(names, "x")])
    clone = new_clone()
    files = clone.at(commit)
    assert files.paths() == sorted([*names, *contents])
    assert files.read(*names) == dict.fromkeys(names, "x")
    assert sorted(clone.changed_paths(first, commit)) == sorted(names)
    assert all(clone.log(commit, paths=[name]) == [clone.entry(commit)] for name in names)
    texts = files.read(*contents)
    assert texts["bom"] == texts["wide"] == "a: 1\r\n"
    assert {path: files.encoded(path, text) for path, text in texts.items()} == contents


def test_symlinks_are_followed_inside_the_repository_and_submodules_never(repository, new_clone, server):
    commit = repository.commit(
        {
            "shared/values.yaml": "a: 1",
            "app/run.sh": ("100755", "true"),
            "app/values.yaml": (LINK, "../shared/values.yaml"),
            "app/absolute": (LINK, "/shared/values.yaml"),
            "app/above": (LINK, "../../shared/values.yaml"),
            "app/loop": (LINK, "loop"),
            "app/vendor": (SUBMODULE, "1" * 40),
            "current": (LINK, "app"),
            ".gitmodules": f'[submodule "v"]\npath = app/vendor\nurl = {server.url}/shop/vendor.git\n',
        }
    )
    files = new_clone().at(commit)
    assert files.read(*files.paths("app"), "app", "app/vendor", "app/run.sh/x", "../app/run.sh") == {
        "app/run.sh": "true",
        "app/values.yaml": "a: 1",
    }
    assert "current/run.sh" in files.paths("current") and files.paths("app/vendor") == files.paths("nowhere") == []
    assert files.real_path("current/values.yaml") == "shared/values.yaml"
    assert files.blob_id("app/values.yaml") == repository.git("rev-parse", f"{commit}:shared/values.yaml")
    assert (files.is_executable("app/run.sh"), files.is_executable("app/values.yaml")) == (True, False)
    assert "shared/values.yaml" in files.linked(["app"])
    assert files.linked(["current/values.yaml"]) == ["app/values.yaml", "current", "shared/values.yaml"]
    assert not any("vendor" in path for path in server.requests)


def test_files_at_many_commits_take_one_request_and_then_no_process(repository, listing, server, started):
    commits = repository.commits([{"app/a": f"a{n}", "app/sub/b": f"b{n}", "other": f"o{n}"} for n in range(40)])
    listed = listing()
    clone = listed.open(repository.url, Deadline(120))
    clone.log(commits[-1])
    assert clone.git("rev-list", "--objects", "--missing=print", commits[-1]).count(b"?") == 3 * 40
    assert server.fetches == 1
    clone.prefetch(commits, ["app", "absent"])
    assert [clone.at(commit).read("app/a", "app/sub/b")["app/a"] for commit in commits] == [f"a{n}" for n in range(40)]
    assert server.fetches == 2
    assert listed.wait(60)
    started.clear()
    again = listed.open(repository.url, Deadline(120))
    assert [again.at(each.revision).read("app/sub/b") for each in again.log(commits[-1])][-1] == {"app/sub/b": "b0"}
    assert started == []


def test_one_clone_however_an_app_spells_the_address(repository, listing, server, tmp_path):
    commit = repository.commit({"a": "1"})
    for spelling in (repository.url, f"{server.url}/Shop/APPS/", "git@127.0.0.1:shop/apps.git"):
        assert listing().open(spelling, Deadline(120)).at(commit).read("a") == {"a": "1"}
        assert listing().same(spelling, repository.url)
    assert (server.fetches, len(list((tmp_path / "cache").iterdir()))) == (2, 1)


def test_one_repository_s_commits_are_not_found_in_another(repository, listing, server):
    commit, other = repository.commit({"a": "1"}), server.repository("shop/other.git")
    other.commit({"b": "1"})
    listed = listing()
    listed.open(repository.url, Deadline(120)).at(commit).read("a")
    with pytest.raises(AbsentError):
        listed.open(other.url, Deadline(120)).at(commit).read("a")


def test_a_file_beyond_the_limit_is_refused_by_name(repository, new_clone):
    files = new_clone().at(repository.commit({"huge.yaml": b"a" * (LARGEST_FILE + 1), "small.yaml": "a"}))
    with pytest.raises(SourceError, match=r"`huge\.yaml` is larger than the 4 MiB"):
        files.read("huge.yaml", "small.yaml")
    assert list(files.clone.blobs([files.blob_id(path) for path in files.paths()]).values()) == [b"a"]


def test_after_a_force_push_what_was_fetched_stays_and_the_rest_is_absent(repository, new_clone):
    base, seen, unseen = repository.commits([{"a": "0"}, {"a": "1", "b": "b"}, {"a": "2"}])
    new_clone().at(seen).read("a")
    new = repository.commit({"a": "3"}, parent=base)
    repository.git("gc", "-q", "--prune=now")
    clone = new_clone()
    with pytest.raises(AbsentError, match=f"no longer has commit `{unseen[:7]}`"):
        clone.fetch(unseen, new)
    assert (clone.merge_base(seen, new), clone.at(seen).read("a")) == (base, {"a": "1"})
    with pytest.raises(AbsentError, match="no longer has a file"):
        clone.at(seen).read("b")


@pytest.mark.parametrize(("filters", "old_protocol"), [(False, False), (False, True), (True, True)])
def test_a_host_that_cannot_filter_or_serve_by_id(repository, new_clone, server, filters, old_protocol):
    repository.git("config", "uploadpack.allowFilter", str(filters))
    server.old_protocol = old_protocol
    old, _ = repository.commits([{"a": "1"}, {"a": "2"}])
    assert new_clone().at(old).read("a") == {"a": "1"}
    later, _ = repository.commits([{"a": "3"}, {"a": "4"}])
    clone = new_clone()
    assert clone.at(later).read("a") == {"a": "3"}
    shutil.rmtree(clone.downloads.folder.git_dir)
    assert list(clone.blobs([repository.git("rev-parse", f"{old}:a")]).values()) == [b"1"]
    with pytest.raises(AbsentError):
        new_clone().fetch("1" * 40)


def test_a_shallow_host(repository, new_clone):
    _, oldest, newest = repository.commits([{"a": "1"}, {"a": "2"}, {"a": "3"}])
    (repository.folder / "shallow").write_text(f"{oldest}\n")
    clone = new_clone()
    assert [entry.revision for entry in clone.log(newest)] == [newest, oldest]
    assert clone.is_shallow and clone.at(oldest).read("a") == {"a": "2"}


def test_bots_that_share_a_cache_fetch_a_history_once(repository, new_clone, server):
    commit = repository.commit({name: name for name in "abcd"})
    clones = {name: new_clone() for name in "abcd"}
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda name: clones[name].at(commit).read(name), clones))
    assert (found, server.fetches) == ([{name: name} for name in clones], 1 + 4)
