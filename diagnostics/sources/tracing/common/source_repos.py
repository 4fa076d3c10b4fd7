"""Which repositories an app's project permits.

The bot's Git token reads more than any one team may, and Argo CD's API renders a source without this check.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError
from diagnostics.origins.common.paths import matches_glob
from diagnostics.sources.argocd.client import ArgoClient
from diagnostics.text.words import code

_TOKEN = re.compile(r"\*+|\[[^\]]{1,100}\]|.")
_SCP = re.compile(r"[^/:]+@")


def source_repos(client: ArgoClient, project: str, deadline: Deadline) -> list[str]:
    """Its own patterns, those of the global projects, and its scoped repositories. None for a project that is gone."""
    try:
        found = client.get(f"/api/v1/projects/{quote(project, safe='')}/detailed", {}, deadline)
    except AbsentError:
        return []
    except DeniedError:
        raise DeniedError(
            "I may not see which repositories its project permits.",
            f"Give my Argo CD account {code(f'projects, get, {project}')}.",
        ) from None
    return [*found.texts("project.spec.sourceRepos"), *(each.text("repo") for each in found.each("repositories"))]


def is_permitted(patterns: Sequence[str], repository: str) -> bool:
    """As in Argo CD, where a `!` pattern also permits all that it does not deny."""
    address = _normalized(repository)
    denials = [matches_glob(_normalized(each[1:]), address, _fits) for each in patterns if each.startswith("!")]
    if denials:
        return all(each is False for each in denials)
    return any(each == "*" or matches_glob(_normalized(each), address, _fits) for each in patterns)


def _normalized(address: str) -> str:
    address = address.strip().lower()
    address = address.replace(":", "/", 1) if _SCP.match(address) else address
    return address.removesuffix(".git").removeprefix("ssh://")


def _fits(address: str, pattern: str) -> bool:
    """Only `**` crosses a slash."""
    reached = {0}
    for token in _TOKEN.findall(pattern):
        if token.startswith("*"):
            for at in range(len(address)):
                if at in reached and (token != "*" or address[at] != "/"):
                    reached.add(at + 1)
        else:
            reached = {at + 1 for at in reached if address[at : at + 1] and fnmatchcase(address[at], token)}
    return len(address) in reached
