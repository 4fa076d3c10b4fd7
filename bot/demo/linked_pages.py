"""The pages behind the demo's links to Argo CD and to commits, which neither a recording nor the lab can serve."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from flask import Flask, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from diagnostics.deadline import Deadline
from diagnostics.model.doc import Doc
from diagnostics.sources.instance import Instance, OpenApp
from diagnostics.text.words import short
from diagnostics.views.application import Application
from diagnostics.views.commit import commit_of
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import sources_of

_SECONDS = 10
_WORKING_COPY = "/.git"
"""Ends the address of a repository that is served without a Git host."""


def add_linked_pages(site: Flask, instance: Instance) -> None:
    @site.get("/link")
    def link() -> ResponseReturnValue:
        address, deadline = request.args.get("to", ""), Deadline(_SECONDS)
        if not re.match(r"https?://127\.0\.0\.1:\d+/", address):
            abort(404)
        for app in filter(None, (instance.open(each, deadline) for each in instance.app_ids(deadline))):
            if urlsplit(address).path == f"/applications/{app.id.qualified}":
                return _application_page(app)
            repositories = (source.text("repoURL") for source in sources_of(Doc(app.application)["spec"]))
            homes = (each.removesuffix(".git") for each in repositories if each.endswith(_WORKING_COPY))
            if address.startswith(tuple(homes)):
                return _commits_page(app, re.findall(r"\b[0-9a-f]{40}\b", address), deadline)
        return redirect(address)


def _application_page(app: OpenApp) -> str:
    status = Doc(app.application)["status"]
    rows = [("Application", app.id.name, status.text("sync.status"), status.text("health.status"))]
    rows += [
        (each.text("kind"), each.text("name"), each.text("status"), each.text("health.status"))
        for each in Application(app.application).resources.values()
    ]
    note = "In your own Slack, this link opens the app in Argo CD. This is the status that Argo CD has for it."
    return _page(app.id.name, note, ("Kind", "Name", "Sync", "Health"), rows)


def _commits_page(app: OpenApp, revisions: list[str], deadline: Deadline) -> str:
    def rows(facts: Facts) -> list[tuple[str, ...]]:
        commits = {revision: commit_of(facts, Doc({"revision": revision})) for revision in revisions}
        return [(short(key), *((each.subject, each.author) if each else ("", ""))) for key, each in commits.items()]

    note = "In your own Slack, this link opens your Git host. This is what Argo CD knows of these commits."
    found = rows(Facts(app.collect(rows, deadline)))
    return _page(f"Commits of {app.id.name}", note, ("Commit", "Subject", "Author"), found)


def _page(title: str, note: str, headings: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    return render_template("linked.html", title=title, note=note, headings=headings, rows=rows)
