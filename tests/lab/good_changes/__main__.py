"""python -m tests.lab.good_changes [NAME ...]: prints the outlook of each, and the totals."""

import sys

from diagnostics.model.check import Outlook
from tests.lab.boot import running_lab
from tests.lab.good_changes import CHAINS
from tests.lab.good_changes.trial import meets_the_bar, outlooks, try_changes
from tests.support.own_apps import own_name


def main(names: list[str]) -> int:
    if unknown := set(names) - CHAINS.keys():
        sys.exit(f"No change is named {', '.join(sorted(unknown))}.")
    with running_lab(), own_name() as prefix:
        trials = try_changes(names, prefix)
    for name, trial in trials.items():
        print(f"{name}: {trial}")
    counts = outlooks(trials.values())
    totals = ", ".join(f"{counts[outlook]} {outlook}" for outlook in Outlook)
    print(f"{counts.total()} of {len(trials)} deployed: {totals}.")
    return int(counts.total() < len(trials) or not meets_the_bar(counts))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(CHAINS)))
