"""Finds the app that someone means, among those that they may see."""

from collections.abc import Callable

from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError
from diagnostics.identity import AppId
from diagnostics.instance import Instance, OpenApp
from diagnostics.reports.status import AppSummary
from diagnostics.views.application import Application
from diagnostics.words import code, nearest
from handlers.access import EVERYTHING, Projects
from handlers.app_names import PastedName, read_name

MOST_CHOICES = 5


class WhichAppError(ArgoWhyError):
    """The name fits no app, or several."""

    def __init__(self, cause: str, remedy: str, choices: list[AppId]) -> None:
        super().__init__(cause, remedy)
        self.choices = choices[:MOST_CHOICES]


class Finder:
    def __init__(self, instance: Instance, app_ids: Callable[[Deadline], list[AppId]] | None = None) -> None:
        """`app_ids` may be a little out of date: it serves only to notice one name in several namespaces."""
        self._instance = instance
        self._app_ids = app_ids or instance.app_ids

    def find(self, pasted: str, deadline: Deadline, visible: Projects = EVERYTHING) -> OpenApp:
        wanted = read_name(pasted)
        opened = (self._instance.open(app, deadline) for app in self._namesakes(wanted, deadline))
        apps = [app for app in opened if app and Application(app.application).project in visible]
        if len(apps) == 1:
            return apps[0]
        if apps:
            raise _ambiguous(wanted, [app.id for app in apps])
        everything = self._instance.summaries(deadline)
        if not everything:
            raise ArgoWhyError(
                "Argo CD shows me no apps at all.",
                "If it has some, the token lacks the permission `applications, get, */*`.",
            )
        known = [summary for summary in everything if summary.project in visible]
        meant = _meant(wanted, known)
        if len(meant) == 1 and (app := self._instance.open(meant[0], deadline)):
            return app
        raise _ambiguous(wanted, meant) if len(meant) > 1 else _unknown(wanted, known)

    def _namesakes(self, wanted: PastedName, deadline: Deadline) -> list[AppId]:
        if not wanted.could_be_an_app:
            return []
        if wanted.namespace:
            return [AppId(instance=self._instance.name, namespace=wanted.namespace, name=wanted.name)]
        return [app for app in self._app_ids(deadline) if app.name == wanted.name]


def _meant(wanted: PastedName, known: list[AppSummary]) -> list[AppId]:
    by_name = not wanted.namespace or wanted.names_its_kind
    by_workload = not wanted.namespace or wanted.names_a_workload
    named = [summary.app for summary in known if by_name and summary.app.name == wanted.name]
    return named or [summary.app for summary in known if by_workload and wanted.name in summary.workloads]


def _ambiguous(wanted: PastedName, apps: list[AppId]) -> WhichAppError:
    more = f" Here are {MOST_CHOICES} of them." if len(apps) > MOST_CHOICES else ""
    return WhichAppError(f"{code(wanted.name, 80)} fits {len(apps)} apps.", f"Which one do you mean?{more}", apps)


def _unknown(wanted: PastedName, known: list[AppSummary]) -> WhichAppError:
    names = [wanted.name, *nearest(wanted.name[:253], (summary.app.name for summary in known), MOST_CHOICES)]
    choices = [summary.app for name in names for summary in known if summary.app.name == name]
    # A pod's name begins with its workload's.
    choices += [s.app for s in known if any(wanted.name.startswith(f"{workload}-") for workload in s.workloads)]
    remedy = "Did you mean one of these?" if choices else "Check its name in Argo CD, and that you may see its project."
    asked = code("/".join(filter(None, (wanted.namespace, wanted.name))), 80)
    return WhichAppError(f"I find no app named {asked}.", remedy, list(dict.fromkeys(choices)))
