"""Which teams answer for an app. Whoever can edit an Application can set its labels, so a label yields to the rest."""

from collections.abc import Sequence
from itertools import combinations

from diagnostics.redaction.names import HIDDEN
from handlers.teams import Labels, Projects, Team, has_labels


class AppTeams:
    """The teams that have one app: with its whole project, or by its labels."""

    def __init__(self, teams: Sequence[Team], project: str, labels: Labels) -> None:
        # A team whose projects could not be looked up gets nothing, but others still yield to it.
        named = [team for team in teams if team.may_have(project)]
        self.possible_owners = [team for team in named if not team.app_labels]
        self.owners = [team for team in self.possible_owners if project in team.apps]
        self.is_divided = any(team.app_labels for team in named)
        """Whether labels decide anything in this project."""
        claims = [team for team in named if team.app_labels and _may_have(labels, team.app_labels)]
        self.candidates = [*self.possible_owners, *claims]
        self.is_undecided = any(team.project_labels or project not in Projects(team.projects) for team in named)
        """Whether the project's labels matter, and are not known."""
        self.is_contested = not all(_is_nested(*pair) for pair in combinations(claims, 2))
        self.by_label = [team for team in claims if not self.is_contested and team.apps.has_app(project, labels)]


def _may_have(labels: Labels, wanted: Labels) -> bool:
    """Redaction may have taken a label's value, which must not hide a rival's claim."""
    return all(key in labels and (labels[key] == value or HIDDEN in labels[key]) for key, value in wanted.items())


def _is_nested(one: Team, other: Team) -> bool:
    """`team=shop` and `team=shop, env=prod` were written to overlap."""
    return has_labels(one.app_labels, other.app_labels) or has_labels(other.app_labels, one.app_labels)
