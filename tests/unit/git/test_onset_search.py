"""The search names a commit only where tests or its own diff show it, whatever the diffs suggest."""

from hypothesis import given
from hypothesis import strategies as st

from diagnostics.origins.blame.clues import Suspicion
from diagnostics.origins.blame.lines import bare, changed_lines, follow
from diagnostics.origins.blame.search import FaultState, OnsetSearch, OutOfTestsError

PRESENT, ABSENT = FaultState.PRESENT, FaultState.ABSENT
COMMITS = st.lists(st.tuples(st.sampled_from(Suspicion), st.sampled_from(FaultState)), min_size=1, max_size=40)
TEXTS = st.lists(st.sampled_from(["a: 1", "  a: 1", "b: 'x'", "b: x # why", "", "# note", "c:\r"]), max_size=12)


def search(suspicions, states, most=100):
    tested = []

    def test(position):
        if len(tested) == most:
            raise OutOfTestsError
        tested.append(position)
        return states[position]

    return OnsetSearch(suspicions, test, lambda *_: False, {0: states[0]}).run(), tested


@given(COMMITS, st.integers(0, 12))
def test_a_named_commit_has_evidence(commits, most):
    suspicions = [Suspicion.NONE, *(suspicion for suspicion, _ in commits)]
    states = [ABSENT, *(state for _, state in commits[:-1]), PRESENT]
    onset, tested = search(suspicions, states, most)
    assert len(set(tested)) == len(tested)
    if onset:
        began = states[onset.position - 1 : onset.position + 1] == [ABSENT, PRESENT]
        assert began or (not onset.confirmed and suspicions[onset.position] is Suspicion.DIRECT)


def test_forty_of_two_hundred_commits_take_seven_tests_at_most_without_any_hint():
    suspicions = [Suspicion.EDITS if at and at % 5 == 0 else Suspicion.NONE for at in range(201)]
    for guilty in range(5, 201, 5):
        onset, tested = search(suspicions, [PRESENT if at >= guilty else ABSENT for at in range(201)])
        assert (onset.position, onset.confirmed) == (guilty, True)
        assert len(tested) <= 7


@given(TEXTS, TEXTS)
def test_changed_lines_account_for_every_difference(old, new):
    before, after = "\n".join(old), "\n".join(new)
    removed, added = changed_lines(before, after)
    kept = [
        [bare(t) for at, t in enumerate(side, 1) if bare(t) and at not in gone]
        for side, gone in ((old, removed), (new, added))
    ]
    assert kept[0] == kept[1]
    assert all(bare(new[now - 1]) == bare(text) for at, text in enumerate(old, 1) if (now := follow(at, before, after)))
