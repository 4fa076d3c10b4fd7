"""Where a host's API is, and the pages of its commits, files and pull requests. No request is made."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnostics.errors import OutOfReachError
from diagnostics.model.git import GitPrefix, HostKind
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git_hosts.addresses import api_root, repository_name
from diagnostics.sources.git_hosts.clients import host_api
from diagnostics.views.commit import commit_link, file_link, pull_request_link

SHA = "a" * 40
OWN = "https://git.example"


def listed(kind, url=OWN, api_url=""):
    return ListedHost(GitPrefix(url=url, kind=kind), api_url=api_url)


@pytest.mark.parametrize(
    ("kind", "address", "api_url", "root", "name"),
    [
        ("github", "https://GitHub.com/shop/web.git", "", "https://api.github.com", "shop/web"),
        ("github", "https://shop.ghe.com/shop/web", "", "https://api.shop.ghe.com", "shop/web"),
        ("github", "https://github.com.example/shop/web", "", "https://github.com.example/api/v3", "shop/web"),
        ("github", f"{OWN}:8443/shop/web", "", f"{OWN}:8443/api/v3", "shop/web"),
        ("github", f"{OWN}/shop/web", "https://api.git.example/", "https://api.git.example", "shop/web"),
        ("gitlab", f"{OWN}/shop/team/web.git", "", f"{OWN}/api/v4", "shop/team/web"),
        ("gitlab", f"{OWN}/lab/shop/team/web.git", f"{OWN}/lab/api/v4", f"{OWN}/lab/api/v4", "shop/team/web"),
        ("gitlab", f"{OWN}/shop/web", "https://gate.example/x/api/v4", "https://gate.example/x/api/v4", "shop/web"),
        ("gitea", f"{OWN}/shop/web.git", "", f"{OWN}/api/v1", "shop/web"),
        ("gitea", f"{OWN}/tools/tea/shop/web", "", f"{OWN}/tools/tea/api/v1", "shop/web"),
    ],
)
def test_the_api_follows_from_the_config(kind, address, api_url, root, name):
    host = listed(kind, address, api_url)
    assert (api_root(host, address), "/".join(repository_name(host, address))) == (root, name)


@pytest.mark.parametrize("address", ["https://other.example/shop/web", f"{OWN}/web", f"{OWN}/shop/team/web"])
def test_there_is_no_client_for_what_is_not_a_listed_repository(address):
    with pytest.raises(OutOfReachError):
        host_api(listed("github"), address)
    assert host_api(listed("plain"), address) is None


@pytest.mark.parametrize(
    ("kind", "commit", "file", "pull_request"),
    [
        (HostKind.GITHUB, "commit", "blob", "pull"),
        (HostKind.GITLAB, "-/commit", "-/blob", "-/merge_requests"),
        (HostKind.GITEA, "commit", "src/commit", "pulls"),
    ],
)
def test_links_follow_the_stated_kind(kind, commit, file, pull_request):
    home = f"{OWN}:3000/shop/web"
    assert commit_link(f"{home}.git", SHA, kind) == f"{home}/{commit}/{SHA}"
    assert file_link(f"{home}.git", SHA, "a b/#1.yaml", 5, kind) == f"{home}/{file}/{SHA}/a%20b/%231.yaml#L5"
    assert file_link(home, SHA, "a.yaml", 0, kind) == f"{home}/{file}/{SHA}/a.yaml"
    assert pull_request_link(f"{home}.git", 7, kind) == f"{home}/{pull_request}/7"


@pytest.mark.parametrize(
    ("repository", "link"),
    [
        ("git@github.com:shop/web.git", "https://github.com/shop/web/blob/{}/k8s/a.yaml#L5"),
        ("https://codeberg.org/shop/web", "https://codeberg.org/shop/web/src/commit/{}/k8s/a.yaml#L5"),
        ("https://bitbucket.org/shop/web", "https://bitbucket.org/shop/web/src/{}/k8s/a.yaml#lines-5"),
        (
            "https://bitbucket.example/scm/shop/web.git",
            "https://bitbucket.example/projects/shop/repos/web/browse/k8s/a.yaml?at={}#5",
        ),
        (
            "https://dev.azure.com/org/shop/_git/web",
            "https://dev.azure.com/org/shop/_git/web?path=/k8s/a.yaml&version=GC{}"
            "&line=5&lineEnd=6&lineStartColumn=1&lineEndColumn=1",
        ),
        (f"{OWN}/shop/web.git", ""),
    ],
)
def test_a_plain_host_has_a_file_link_only_where_its_form_is_known(repository, link):
    assert file_link(repository, SHA, "k8s/a.yaml", 5) == link.format(SHA)


@given(st.text("./\\%<>|?#& \né\udcffa", max_size=12))
def test_a_path_stays_data_in_a_link(path):
    link = file_link(f"{OWN}/shop/web", SHA, path, kind=HostKind.GITHUB)
    assert not set(link) & set("<>|?#&\\ \n") and ".." not in link.split("/")
