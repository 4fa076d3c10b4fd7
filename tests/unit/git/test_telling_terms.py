"""Only words that are no prose may single out one team's setting."""

import pytest

from diagnostics.text.terms import telling_terms


@pytest.mark.parametrize(
    ("error", "terms"),
    [
        ('panic: TIMEOUT: missing unit in duration "45"', {"TIMEOUT", "45"}),
        ("Error: unknown flag: --enable-tracing.", {"--enable-tracing"}),
        ("ERROR cannot start in live mode after 30 tries", set()),
        ('{"level":"error","mode":"live","msg":"no such policy \\"oldest\\""}', {"oldest"}),
        ('level="error" mode="live" retry is "false"', set()),
    ],
)
def test_terms(error, terms):
    assert telling_terms(error) == terms
