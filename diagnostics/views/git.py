"""Whether the bot may read a repository, and open pull requests in it."""

from diagnostics.model.git import GitPrefix
from diagnostics.views.facts import Facts


def listed(facts: Facts, repository: str) -> GitPrefix | None:
    return next((prefix for prefix in facts.snapshot.git if prefix.address_of(repository)), None)
