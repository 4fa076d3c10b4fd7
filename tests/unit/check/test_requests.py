"""A pipeline's address of its repository may hold a token, which no answer may repeat."""

import random

import pytest

from diagnostics.model.check import CheckRequest
from diagnostics.text.git_addresses import is_same_repository
from handlers.checking.requests import valid_request

PLAIN = "https://git.example/shop/deploy.git"


def cleaned(address):
    return valid_request(CheckRequest(revision="main", repository=address)).repository


@pytest.mark.parametrize(
    "address", [PLAIN, "git@git.example:shop/deploy.git", "ssh://git@git.example:2222/shop/deploy"]
)
def test_an_address_without_a_secret_stays_as_it_is(address):
    assert cleaned(address) == address


def test_no_token_is_left_and_the_repository_stays_the_same():
    chance = random.Random(18)
    forms = ("https://{}@{}", "HTTPS://ci:{}@{}", " ssh://git:{}@{} ", "https://{1}?token={0}", "https://{1}#{0}")
    for _ in range(500):
        token = "orchid" + "".join(chance.choices("aZ9-_.~%:@=+!", k=chance.randrange(20))) + "41"
        address = cleaned(chance.choice(forms).format(token, PLAIN.removeprefix("https://")))
        assert "orchid" not in address and "41" not in address and is_same_repository(address, PLAIN), address
