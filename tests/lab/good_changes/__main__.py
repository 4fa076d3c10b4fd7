"""python -m tests.lab.good_changes [NAME ...]: prints the outlook of each, and the totals."""

import sys

from diagnostics.model.check import Outlook
from tests.lab.boot import running_lab
from tests.lab.good_changes import CHAINS
from tests.lab.good_changes.trial import Sight, meets_the_bar, outlooks, try_changes
from tests.support.own_apps import own_name


def main(names: list[str]) -> int:
    if unknown := set(names) - CHAINS.keys():
        sys.exit(f"No change is named {', '.join(sorted(unknown))}.")
    with running_lab(), own_name() as prefix:
        trials = try_changes(names, prefix)
    for name, trial in trials.items():
        print(f"{name}: {trial}")
    deployed = sum(not each.failure for each in trials.values())
    scores = {sight: outlooks(trials.values(), sight) for sight in Sight}
    print(f"{deployed} of {len(trials)} deployed.")
    for sight, counts in scores.items():
        print(f"Checked {sight}: {', '.join(f'{counts[outlook]} {outlook}' for outlook in Outlook)}.")
    return int(deployed < len(trials) or not all(meets_the_bar(counts, sight) for sight, counts in scores.items()))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(CHAINS)))
