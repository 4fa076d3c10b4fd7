"""python -m tests.lab.histories [NAME ...]: prints the channel message of each, and the score."""

import sys
import tempfile
from pathlib import Path

from tests.lab.asking import channel_message
from tests.lab.boot import running_lab
from tests.lab.histories import HISTORIES
from tests.lab.histories.scoring import as_answer, reader, stage
from tests.support.direct_diagnosis import why
from tests.support.own_apps import own_name


def main(names: list[str]) -> int:
    if unknown := set(names) - HISTORIES.keys():
        sys.exit(f"No history is named {', '.join(sorted(unknown))}.")
    right = accusing = 0
    with running_lab(), own_name() as prefix, tempfile.TemporaryDirectory() as cache:
        truths, instance = stage(names, prefix), reader(Path(cache))
        for name, truth in truths.items():
            diagnosis = why(instance, truth.app)
            misses, bystanders = truth.misses(answer := as_answer(diagnosis)), truth.bystanders(answer)
            right, accusing = right + (not misses), accusing + bool(bystanders)
            verdict = "; ".join([*misses, *(f"names {each}" for each in bystanders)]) or "right"
            print(f"{name}: {verdict}\n{channel_message(diagnosis)}\n")
    print(f"{right} of {len(names)} are right, and {accusing} name a bystander.")
    return int(right < len(names) or bool(accusing))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(HISTORIES)))
