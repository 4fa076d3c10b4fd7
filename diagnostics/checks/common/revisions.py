"""Which of an app's sources a revision belongs to, and what the app has without it."""

import re

from diagnostics.errors import InputError
from diagnostics.model.check import CheckQuery
from diagnostics.model.doc import Doc
from diagnostics.text.git_addresses import is_same_repository
from diagnostics.text.words import code, code_list, is_commit
from diagnostics.views.application import Application
from diagnostics.views.revisions import revisions_of

Revisions = tuple[str, ...]
"""One for each source."""
_REVISION = re.compile(r"\w[\w./+@:-]{0,254}")
_VERSION = re.compile(r"v?\d{1,9}\.\d{1,9}(?:\.\d{1,9})?(?:[+-][\w.+-]*)?")
_SHORT_COMMIT = re.compile(r"[0-9a-f]{7,64}")


def valid_revision(text: str) -> str:
    if not _REVISION.fullmatch(text) or ".." in text:
        raise InputError(f"{code(text, 80)} is not a revision.", "Give a commit, a branch, a tag or a chart's version.")
    return text


def target_revisions(app: Application) -> Revisions:
    """Those that Argo CD last compared, or else those that the sources name."""
    known = [app.hydration.last_dry_revision] if app.is_hydrated else app.revisions
    known = known if len(known) == len(app.authored_sources) else []
    return tuple(
        next(iter(known[at:]), "") or source.text("targetRevision") or "HEAD"
        for at, source in enumerate(app.authored_sources)
    )


def possible_revisions(app: Application, query: CheckQuery) -> list[Revisions]:
    """More than one only for a commit that could be in any of several repositories."""
    if query.revisions:
        return [query.revisions]
    sources, revision, target = app.authored_sources, valid_revision(query.revision), target_revisions(app)
    groups = _by_repository(sources, _takers(sources, query))
    if not groups:
        theirs = code_list(dict.fromkeys(each.text("repoURL") for each in sources)) or "nothing"
        raise InputError(f"{code(app.name)} has no source in {code(query.repository)}.", f"It deploys from {theirs}.")
    if len(groups) > 1 and not _SHORT_COMMIT.fullmatch(revision):
        theirs = code_list(sources[group[0]].text("repoURL") for group in groups)
        raise InputError(
            f"{code(app.name)} has sources in {theirs}, and {code(revision)} could be in more than one.",
            "Give a commit or, on the command line, add `--repo URL`.",
        )
    return [tuple(revision if at in group else each for at, each in enumerate(target)) for group in groups]


def base_revisions(app: Application, checked: Revisions) -> Revisions:
    """Its target or, where that is what is checked, its last deploy. Empty if it has had none."""
    target = target_revisions(app)
    named = (source.text("targetRevision") or "HEAD" for source in app.authored_sources)
    if not all(map(_is_the_target, checked, target, named)):
        return target
    deployed = app.authored_revisions(revisions_of(app.deploys[-1])) if app.deploys else None
    return tuple(deployed) if deployed and len(deployed) == len(checked) else ()


def _is_the_target(revision: str, resolved: str, named: str) -> bool:
    return revision in (resolved, named) or bool(_SHORT_COMMIT.fullmatch(revision) and resolved.startswith(revision))


def _takers(sources: list[Doc], query: CheckQuery) -> list[int]:
    if query.repository:
        return [at for at, each in enumerate(sources) if is_same_repository(each.text("repoURL"), query.repository)]
    charts = [at for at, each in enumerate(sources) if each["chart"] or each.text("repoURL").startswith("oci://")]
    in_git = [at for at in range(len(sources)) if at not in charts]
    if not _VERSION.fullmatch(query.revision):
        return in_git or charts
    return [*charts, *(at for at in in_git if _is_pinned(sources[at]))] or in_git


def _by_repository(sources: list[Doc], takers: list[int]) -> list[list[int]]:
    """A pinned source does not move with a branch of the same repository."""
    groups: list[list[int]] = []
    for at in takers:
        url, chart = sources[at].text("repoURL"), sources[at].text("chart")
        alike = (
            each
            for each in groups
            if is_same_repository(sources[each[0]].text("repoURL"), url) and sources[each[0]].text("chart") == chart
        )
        if group := next(alike, None):
            group.append(at)
        else:
            groups.append([at])
    return [[at for at in group if not _is_pinned(sources[at])] or group for group in groups]


def is_pin(revision: str) -> bool:
    """A commit or a version, which no branch moves."""
    return is_commit(revision) or bool(_VERSION.fullmatch(revision))


def _is_pinned(source: Doc) -> bool:
    return is_pin(source.text("targetRevision"))
