"""Prints the misses, the unasked writes and the score of a file of phrasings, or of the corpus."""

import sys

from tests.phrasings.scoring import CORPUS, load, score

result = score([each for path in sys.argv[1:] or [CORPUS] for each in load(path)])
for heading, lines in (("MISS", result.misses), ("UNASKED WRITE", result.unasked_writes)):
    for line in lines:
        print(heading, line)
print(f"{result.total - len(result.misses)} of {result.total} right, {len(result.unasked_writes)} unasked writes")
sys.exit(bool(result.unasked_writes))
