"""Which addresses a listed prefix covers."""

from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnostics.text.git_addresses import address_under, repository_key

PREFIX = "https://git.example.com/shop/"


@pytest.mark.parametrize(
    "spelling",
    [
        "https://git.example.com/shop/apps",
        " https://git.example.com/shop/apps.git/\n",
        "HTTPS://Git.Example.com:443/SHOP/Apps.git",
        "https://someone:password@git.example.com/shop/apps",
        "git@git.example.com:shop/apps.git",
        "git@git.example.com:/shop/apps",
        "ssh://git@git.example.com:2222/shop/apps.git",
        "ssh://git@git.example.com:shop/apps.git",
    ],
)
def test_every_spelling_leads_to_one_repository_under_the_prefix(spelling):
    address = address_under(PREFIX, spelling)
    assert address.startswith(PREFIX)
    assert repository_key(address) == "git.example.com:443/shop/apps"


@pytest.mark.parametrize(
    "elsewhere",
    [
        "https://git.example.com/shopping/apps",
        "https://git.example.com:8443/shop/apps",
        "http://git.example.com/shop/apps",
        "https://git.example.com.example.org/shop/apps",
        "https://git.example.com@example.org/shop/apps",
        "https://example.org#@git.example.com/shop/apps",
        "https://git.example.com/shop/../bank/apps",
        "https://git.example.com/shop/%2e%2e/bank",
        "https://git.example.com/shop/..%2Fbank",
        "https://git.example.com/shop/...git",
        "https://git.example.com/shop//apps",
        "https://git.example.com/shop/apps?ref=main",
        "https://git.example.com/shop/" + "a" * 2000,
        "oci://git.example.com/shop/apps",
        "git.example.com/shop/apps",
        "",
    ],
)
def test_no_other_address_is_covered(elsewhere):
    assert address_under(PREFIX, elsewhere) == ""


@pytest.mark.parametrize(
    ("prefix", "repository", "address"),
    [
        ("https://example.com/a/b.git", "git@example.com:a/b", "https://example.com/a/b.git"),
        ("https://example.com/a/b", "git@example.com:a/b.git", "https://example.com/a/b.git"),
        ("https://example.com/a/b.git", "https://example.com/a/b/c", ""),
        ("https://example.com/a", "https://example.com/a/.git", "https://example.com/a/.git"),
        ("https://example.com/a/.git", "https://example.com/a/.git", "https://example.com/a/.git"),
        ("https://example.com", "https://example.com/", ""),
        ("http://[::1]:3000", "http://[::1]:3000/a.git", "http://[::1]:3000/a.git"),
        ("https://example.com/a", "https://a@example.com/a/My%20Shop/_git/b", "https://example.com/a/My%20Shop/_git/b"),
    ],
)
def test_a_prefix_may_be_a_host_or_one_repository(prefix, repository, address):
    assert address_under(prefix, repository) == address


PIECES = ["https://", "ssh://", "git.example.com", "example.org", "shop", "a", ".git", "%2f", *"/@:.?#\\% -"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(["", PREFIX, "git@git.example.com:shop/"]), st.lists(st.sampled_from(PIECES), max_size=8))
def test_whatever_is_covered_lies_under_the_prefix(start, pieces):
    if address := address_under(PREFIX, start + "".join(pieces)):
        parts = urlsplit(address)
        assert (parts.netloc, parts.query, parts.fragment) == ("git.example.com", "", "")
        assert parts.path.removesuffix(".git").split("/")[1] == "shop" and ".." not in parts.path.split("/")
        assert address_under(PREFIX, address) == address
