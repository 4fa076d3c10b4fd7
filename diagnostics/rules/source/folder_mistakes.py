"""A `path` that is not what the source's other settings take it for, and tools that Argo CD has not been given."""

import re

from diagnostics.rules.source.mistakes import FailingSource, Mistake
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list
from diagnostics.views.revisions import sources_of

_UNREADABLE = re.compile(r'(?:Failed to unmarshal|Found multiple objects in) "(?P<file>[^"]+)"')
_NO_MANIFEST = re.compile(r"Object 'Kind' is missing|cannot unmarshal (?:array|string|number) into Go value")
_TEMPLATE = re.compile(r"invalid map key: map\[interface|\.Values\b|\.Release\b")
_BUILD_OPTIONS = "`kustomize.buildOptions` in the ConfigMap `argocd-cm`"


def wrong_path(source: FailingSource) -> Mistake | None:
    path = source.path
    folder, _, name = path.rpartition("/")
    if "app path is absolute" in source.error:
        advice = f"In the Application, set `path` to {code(path.lstrip('/') or '.')}."
        return Mistake("The source's `path` starts with a slash, and must be relative to the repository.", advice)
    if "app path is not a directory" in source.error:
        only = "" if re.match(r"Chart\.|kustomization\.|values", name) else f", and `directory.include` to {code(name)}"
        advice = f"In the Application, set `path` to {code(folder or '.')}{only}."
        return Mistake(f"The source's `path` names the file {code(name)}, and must be a folder.", advice)
    if name == "templates" and _UNREADABLE.search(source.error):
        return Mistake(
            f"The `path` {code(path)} is inside a Helm chart, so Argo CD reads its templates as plain YAML.",
            f"In the Application, set `path` to {code(folder or '.')}, where `Chart.yaml` is.",
        )
    return None


def wrong_tool(source: FailingSource) -> Mistake | None:
    if found := re.search(r"multiple application sources defined: ([A-Za-z,]+)", source.error):
        blocks = found[1].lower().split(",")
        return Mistake(
            f"The source has the blocks {code_list(blocks)}, and Argo CD allows only one of them.",
            "In the Application, remove `directory`, which is only for plain manifests."
            if "directory" in blocks
            else "In the Application, keep only the block of the tool that renders this folder.",
        )
    lacking = (
        ("helm", "Chart.yaml", r"error reading helm chart from .{1,1000}: no such file"),
        ("kustomize", "kustomization.yaml", r"Missing kustomization file|unable to find one of 'kustomization"),
    )
    for block, file, sign in lacking:
        # A base that lacks its kustomization gives the same words.
        if source.settings.get(block) is not None and re.search(sign, source.error) and "accumul" not in source.error:
            if _was_deployed_so(source, block):
                return Mistake(
                    f"There is no longer a `{file}` in {code(source.path or '.')}, so Argo CD cannot render it.",
                    f"Restore `{file}` there in Git, under exactly that name. If it was moved on purpose, point the "
                    "Application's `path` to its new folder.",
                )
            return Mistake(
                f"The source has a `{block}` block, but there is no `{file}` in {code(source.path or '.')}.",
                f"In the Application, point `path` to the folder that holds `{file}`. If there is none, remove "
                f"the `{block}` block.",
            )
    return None


def _was_deployed_so(source: FailingSource, block: str) -> bool:
    earlier = [each for deploy in source.facts.app.deploys[-1:] for each in sources_of(deploy)]
    return any(each.text("path").rstrip("/") == source.path and each.get(block) is not None for each in earlier)


def stray_file(source: FailingSource) -> Mistake | None:
    error, folder = source.error, code(source.path or ".")
    found = _UNREADABLE.search(error)
    forced = bool(source.settings["directory"])
    if found and _TEMPLATE.search(error):
        return Mistake(
            f"Argo CD reads the Helm template {code(found['file'])} as plain YAML.",
            f"In the Application, {'remove the `directory` block, and ' if forced else ''}make sure that `path` is "
            "the folder that holds `Chart.yaml`.",
            "A `directory` block turns Helm off." if forced else "",
        )
    if _NO_MANIFEST.search(error) and not re.search(r"helm|kustomize|cmp", error.partition("Object 'Kind'")[0]):
        if found:
            return Mistake(
                f"The file {code(found['file'])} under {folder} is no Kubernetes manifest: it has no `kind`.",
                "If it is meant as one, give it `apiVersion` and `kind`. If not, move it, or add "
                f"{code('*' + found['file'])} to the Application's `directory.exclude`.",
            )
        if not source.chart and not any(source.settings[tool] for tool in ("helm", "kustomize", "plugin")):
            keys = [
                key for key in re.findall(r'[{,]"([^"]{1,40})":', error) if not re.match("metadata|annot|argocd", key)
            ]
            return Mistake(
                f"A file under {folder} is no Kubernetes manifest: it has no `kind`.",
                "Move it, or add it to the Application's `directory.exclude`, such as `*.json`. If it is meant as a "
                "manifest, give it `apiVersion` and `kind`.",
                f"Argo CD does not name it. Its keys include {code_list(keys[:3])}." if keys else "",
            )
    if found and forced and "error converting YAML" in error:
        return Mistake(
            "",
            "If that file is a Helm template, remove the Application's `directory` block, which turns Helm off. "
            "Otherwise correct the file, or add it to `directory.exclude` if it is no manifest.",
        )
    return None


def without_api_version(source: FailingSource) -> Mistake | None:
    if "groupVersion shouldn't be empty" not in source.error:
        return None
    kinds = [ref for ref, entry in source.facts.app.resources.items() if not entry["version"]]
    return Mistake(
        f"{code_list(kinds, 2) or 'A file'} in the source has a `kind`, but no valid `apiVersion`.",
        "Give it one in Git. If its file is no manifest, move it, or add it to the Application's `directory.exclude`.",
    )


def absent_tool(source: FailingSource) -> Mistake | None:
    error = source.error
    if "must specify --enable-helm" in error:
        return Mistake(
            "The kustomization uses `helmCharts`, and Argo CD runs Kustomize without `--enable-helm`.",
            f"Have `--enable-helm` added to {_BUILD_OPTIONS}, then hard-refresh the app. No app can set it for itself.",
        )
    if re.search(r"security; file .{1,600} is not in or below", error):
        return Mistake(
            "",
            "Move that file into the kustomization's folder, or list its folder, with a `kustomization.yaml` of its "
            "own. "
            + aside(f"Or have `--load-restrictor LoadRestrictionsNone` added to {_BUILD_OPTIONS}, for all apps."),
        )
    # The flags are no sign: the error repeats Kustomize's command line, which holds them once plugins are on.
    if "external plugins disabled" in error:
        return Mistake(
            "",
            "Have the plugin installed in `argocd-repo-server`, and `--enable-alpha-plugins --enable-exec` added to "
            f"{_BUILD_OPTIONS}. Do so only if you trust every repository: it lets them run programs.",
        )
    if found := re.search(r"kustomize version (\S+) is not registered", error):
        return Mistake(
            f"The source asks for Kustomize {code(found[1])}, which this Argo CD does not have.",
            f"Remove `kustomize.version` from the Application, or have {code('kustomize.path.' + found[1])} set in "
            "`argocd-cm`.",
        )
    if re.search(
        r"(?:could not|couldn't) find (?:cmp-server )?plugin|plugin with name .{1,200} is not supported", error
    ):
        return _absent_plugin(source)
    return None


def _absent_plugin(source: FailingSource) -> Mistake:
    name = source.settings.text("plugin.name")
    if name and re.search(r"error dial|no such file|is not supported", source.error):
        return Mistake(
            f"No plugin named {code(name)} runs beside `argocd-repo-server`.",
            "Correct the Application's `plugin.name`: it is `NAME-VERSION` if the plugin declares a version. If it "
            "is right, have the plugin's sidecar added to `argocd-repo-server`.",
        )
    return Mistake(
        f"{f'The plugin {code(name)} does not accept' if name else 'No plugin accepts'} the folder "
        f"{code(source.path or '.')}.",
        "Check that the plugin's sidecar runs, that the Application's `plugin.name` is its name (`NAME-VERSION` if it "
        "has a version), and that its `discover` rule matches a file there. If none is needed, remove `plugin`.",
    )
