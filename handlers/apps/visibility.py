"""The apps that someone may see, across all Argo CDs."""

from collections.abc import Iterable
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.fleet.status import AppSummary
from diagnostics.sources.instance import Instance, OpenApp
from diagnostics.sources.multi_instance import Survey, members_of, survey
from diagnostics.views.application import Application
from handlers.teams import Projects


def visible_members(instance: Instance, visible: Projects) -> list[Instance]:
    """The others are not asked, so that neither their names nor their outages show."""
    return [member for member in members_of(instance) if visible.has_any_of(member.name)]


def is_visible(app: OpenApp, visible: Projects) -> bool:
    application = Application(app.application)
    return visible.has_app(app.id.scoped(application.project), application.labels)


def only_visible(apps: Iterable[AppSummary], visible: Projects) -> list[AppSummary]:
    return [app for app in apps if visible.shows(app)]


def outage_remarks(asked: Survey[Any], visible: Projects) -> tuple[str, ...]:
    """On the Argo CDs that did not answer, of those in which these readers have any app."""
    return Survey(missed={name: error for name, error in asked.missed.items() if visible.has_any_of(name)}).remarks


def visible_apps(
    instance: Instance, visible: Projects, deadline: Deadline, *, with_owners: bool = False
) -> Survey[AppSummary]:
    def ask(member: Instance) -> list[AppSummary]:
        return only_visible(member.summaries(deadline, with_owners=with_owners), visible)

    return survey(visible_members(instance, visible), ask, deadline)
