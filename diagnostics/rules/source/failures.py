"""A source that Argo CD cannot fetch or render."""

import re
from collections.abc import Iterator

from diagnostics.analysis.catalogue import Trait
from diagnostics.analysis.changed_values import changed_settings, moves_the_target, what_was_done
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Change, Evidence
from diagnostics.model.doc import Doc
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.source.errors import (
    APP_TOO_LARGE,
    PATH_NOT_FOUND,
    RENDER_FAILED,
    REPO_AUTH,
    REPO_UNREACHABLE,
    REVISION_NOT_FOUND,
    SourceFault,
    classify,
    innermost,
)
from diagnostics.rules.source.render_errors import render_error
from diagnostics.text.asides import aside
from diagnostics.text.logs.shortening import shortened
from diagnostics.text.words import code, error_tail, listing, sentences, shell, short
from diagnostics.views.facts import Facts
from diagnostics.views.ranges import ranges_between
from diagnostics.views.revisions import revision_label, revisions_of


@Detector
def source_errors(facts: Facts) -> Iterator[Cause]:
    for condition in facts.app.conditions("ComparisonError"):
        message = condition.text("message")
        if fault := classify(message):
            yield cause_of_source_fault(facts, fault, facts.app.sources, "Argo CD's ComparisonError").but(
                condition=message
            )


def unclassified(facts: Facts, message: str) -> Cause:
    """For an error of the render whose wording is not known."""
    position = re.search(r"for source (\d{1,4}) of \d", message)
    fault = SourceFault(RENDER_FAILED.id, innermost(message), "Argo CD", int(position[1]) - 1 if position else None)
    return cause_of_source_fault(facts, fault, facts.app.sources, "Argo CD's ComparisonError").but(condition=message)


def failing_push(facts: Facts, error: str) -> Cause:
    """For the newest revision of a source, which Argo CD has yet to look at."""
    fault = classify(error) or SourceFault(RENDER_FAILED.id, innermost(error), "Argo CD")
    cause = cause_of_source_fault(
        facts, fault, facts.app.authored_sources, "Argo CD's attempt to render the newest revision"
    )
    return cause.but(detail=sentences(cause.detail, "Argo CD has not seen that push yet, so it shows no error."))


def cause_of_source_fault(facts: Facts, fault: SourceFault, sources: list[Doc], seen_in: str) -> Cause:
    rendered = [position for position, each in enumerate(sources) if each["path"] or each["chart"] or not each["ref"]]
    index = rendered[0] if fault.source_index is None and len(rendered) == 1 else fault.source_index
    source = sources[index] if index is not None and 0 <= index < len(sources) else Doc()
    summary, detail, advice = _WORDING[fault.id](fault, source)
    which = f"This is source {(index or 0) + 1} of {len(sources)}." if source and len(sources) > 1 else ""
    setting = _SETTINGS.get(fault.id) if source else None
    return Cause(
        id=fault.id,
        summary=summary,
        detail=sentences(detail, which, "Nothing new can be deployed."),
        advice=advice,
        evidence=(Evidence(source=seen_in, text=fault.error),),
        commands=(argocd_app(facts, "get"), *_repository_commands(fault, source)),
        change=_since_the_last_deploy(facts) if Trait.OF_ONE_REVISION in fault.kind.traits else None,
        setting=(*facts.app.source_steps(index or 0), setting) if setting and not facts.app.is_hydrated else (),
    )


def _since_the_last_deploy(facts: Facts) -> Change | None:
    """Argo CD does not say which commit a branch stood at when its render failed."""
    app = facts.app
    last = next(reversed(app.deploys), Doc())
    if not (good := revisions_of(last)) or app.is_hydrated or not app.sources:
        return None
    targets = [source.text("targetRevision") or "HEAD" for source in app.sources]
    own = changed_settings(last, app.source_settings)
    ranges = ranges_between(app.sources, good, targets) if all(map(moves_the_target, own)) else ()
    summary = f"It still rendered at {revision_label(good)}, which was deployed last."
    if own:
        summary += f" Since then, a change to the Application itself has {listing(map(what_was_done, own), 2)}."
    link = next((each.link for each in ranges if each.link), "")
    return Change(summary=summary, revision=targets[0], link=link, ranges=ranges, values=tuple(own))


def _repository(source: Doc) -> str:
    return code(source.text("repoURL")) if source else "one of the app's repositories"


def _revision(source: Doc) -> str:
    return code(short(source.text("targetRevision")) or "HEAD")


def _repository_commands(fault: SourceFault, source: Doc) -> list[str]:
    url = source.text("repoURL")
    if fault.kind.outage:
        return [shell("argocd", "repo", "list")]
    is_git = url and not source["chart"] and not url.startswith("oci://")
    return [shell("git", "ls-remote", "--", url)] if fault.id == REVISION_NOT_FOUND.id and is_git else []


def _auth(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    advice = "Add or renew its credentials in Argo CD, under Settings, Repositories."
    if "repository not found" in fault.error.lower():
        return (
            f"Argo CD may not read {_repository(source)}, or it does not exist.",
            "Git hosts give the same answer for both.",
            f"Check the spelling of `repoURL`. If it is right: {advice[0].lower()}{advice[1:]}",
        )
    return f"Argo CD has no working credentials for {_repository(source)}.", "", advice


def _unreachable(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    advice = "Check the host name, whether that host is up, and that `argocd-repo-server` may connect to it."
    if re.search(r"x509|certificate", fault.error):
        advice = "Argo CD does not trust that host's certificate: renew it, or add its CA with `argocd cert add-tls`."
    elif re.search(r"knownhosts|[Hh]ost key", fault.error):
        advice = "Argo CD does not know that host's SSH key. Verify the key, then add it with `argocd cert add-ssh`."
    return f"Argo CD cannot reach {_repository(source)}.", f"It got {code(error_tail(fault.error))}.", advice


def _no_revision(_: SourceFault, source: Doc) -> tuple[str, str, str]:
    if chart := source.text("chart"):
        summary = f"The chart {code(chart)} in version {_revision(source)} is not in {_repository(source)}."
        return summary, "", "Correct `chart` or `targetRevision` in the Application, or publish that version."
    wanted = f"The branch, tag or commit {_revision(source)}" if source else "The wanted revision"
    advice = "Set the Application's `targetRevision` to one that exists, or push the missing one."
    return f"{wanted} does not exist in {_repository(source)}.", "", advice


def _no_path(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    path = code(source.text("path") or fault.error.partition(": app path")[0])
    advice = "Correct the Application's `path`, or restore the folder in Git."
    return f"There is no folder {path} in {_repository(source)} at {_revision(source)}.", "", advice


def _render(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    error = render_error(fault.error)
    where = f" at {code(error.file)}{f', line {error.line}' if error.line else ''}" if error.file else ""
    return (
        f"{fault.tool} cannot turn {_what_is_rendered(source)} into manifests{where and f': it fails{where}'}.",
        f"It says {code(shortened(error.reason))}.",
        error.advice,
    )


def _what_is_rendered(source: Doc) -> str:
    if not source:
        return "the source"
    return f"{code(source.text('chart') or source.text('path') or '.')} at {_revision(source)}"


def _too_large(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    split = "Split the app into several smaller ones, one for each folder or component."
    if "combined manifest" in fault.error:
        return (
            f"The manifest files in {code(source.text('path') or '.')} together exceed Argo CD's size limit.",
            aside("The limit is `reposerver.max.combined.directory.manifests.size`, 10M unless it was changed."),
            f"{split} " + aside("Or leave out the files that are not manifests, with `directory.exclude`."),
        )
    limit = "The limit is `ARGOCD_GRPC_MAX_SIZE_MB`, on the repo-server, the controller and the server."
    return "The rendered manifests are too large for Argo CD to pass between its parts.", limit, split


_SETTINGS = {REVISION_NOT_FOUND.id: "targetRevision", PATH_NOT_FOUND.id: "path"}
_WORDING = {
    REPO_AUTH.id: _auth,
    REPO_UNREACHABLE.id: _unreachable,
    REVISION_NOT_FOUND.id: _no_revision,
    PATH_NOT_FOUND.id: _no_path,
    RENDER_FAILED.id: _render,
    APP_TOO_LARGE.id: _too_large,
}
