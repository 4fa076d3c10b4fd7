"""What users' Redis holds of fixes. The files in tests/formats are never written anew."""

import json

import pytest

from handlers.durable import StorageError, connect
from handlers.fixes.ledger import Ledger
from tests.lab.layout import PROJECT

FIXES, AUDIT = ((PROJECT / f"tests/formats/{name}-1.jsonl").read_text().splitlines() for name in ("fixes", "audit"))


def holds(whole, part):
    """A later release may add fields."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def opened(stored, proposal_id):
    redis = connect("")
    redis.set(f"argo-why:fix:{proposal_id}", stored)
    return Ledger(redis).get(proposal_id)


@pytest.mark.parametrize("stored", FIXES, ids=lambda stored: json.loads(stored)["plan"]["id"])
def test_a_fix_of_format_1_opens_whole(stored):
    fields = json.loads(stored)
    assert holds(opened(stored, fields["id"]).model_dump(mode="json"), fields)


def test_an_audit_log_of_format_1_opens_whole_around_a_damaged_entry():
    redis = connect("")
    for stored in (*AUDIT[:2], "{", *AUDIT[2:]):
        redis.xadd("argo-why:audit", {"entry": stored})
    entries = [entry.model_dump(mode="json") for entry in Ledger(redis).audit.newest_first("", bool)]
    assert holds(entries[::-1], [json.loads(stored) for stored in AUDIT])


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        (FIXES[0].replace('"format":1', '"format":2'), "newer release"),
        (FIXES[0][:-9], "is damaged"),
        (FIXES[0].replace('"kind":"pause"', '"kind":"other"'), "is damaged"),
        ("[]", "is damaged"),
    ],
    ids=["newer", "cut", "unknown-step", "no-object"],
)
def test_a_fix_that_cannot_be_read_is_never_guessed_at(stored, words):
    with pytest.raises(StorageError, match=words):
        opened(stored, "0" * 32)
