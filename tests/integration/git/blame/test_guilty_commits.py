"""The guilty commit and its line, in real histories. Whoever else touched the files is never named."""

import pytest

from diagnostics.errors import SourceError
from diagnostics.model.diagnosis import Culprit
from diagnostics.model.snapshot import ObjectField, Topic
from tests.support.git.rendering_argocd import refusal
from tests.support.git.traced_history import CONTAINER, GUILTY, IMAGE, WEB, TracedHistory, culprit_of, place_of

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: web
          image: shop/web:1.4.0
          resources:
            requests:
              memory: 64Mi
            limits:
              memory: 256Mi
          env:
            - name: DATABASE_PASSWORD
              value: first-hunter2-value
"""
TEMPLATE = (
    DEPLOYMENT.replace("shop/web:1.4.0", '"{{ .Values.image.repository }}:{{ .Values.image.tag }}"')
    .replace("replicas: 2", "replicas: {{ .Values.replicas }}")
    .replace("first-hunter2-value", "{{ .Values.password | default (randAlphaNum 16) | quote }}")
)
PLAIN, DEFAULTS, PROD = "k8s/web.yaml", "chart/values.yaml", "chart/values-prod.yaml"
TEMPLATE_FILE, OVERLAY = "chart/templates/web.yaml", "overlay/kustomization.yaml"
FILES = {
    PLAIN: DEPLOYMENT,
    "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    DEFAULTS: "replicas: 1\nimage:\n  repository: shop/web\n  tag: 0.9.0\n",
    PROD: "replicas: 2\nimage:\n  tag: 1.4.0\n",
    TEMPLATE_FILE: TEMPLATE,
    "base/web.yaml": DEPLOYMENT,
    "base/kustomization.yaml": "resources:\n  - web.yaml\n",
    OVERLAY: "resources:\n  - ../base\n",
}
BAD, GOOD = ("1.4.0", "1.4.l"), ("1.4.l", "1.4.0")
LIMIT, PASSWORD = f"{CONTAINER}.resources.limits.memory", f"{CONTAINER}.env[DATABASE_PASSWORD].value"
BY_IMAGE = (Culprit(path="image$", value="shop/web:1.4.l"),)
NOBODY = ("", False)


@pytest.fixture
def plain(server, tmp_path):
    history = TracedHistory(server, tmp_path / "cache", FILES)
    history.sources = [history.source("k8s")]
    return history


@pytest.fixture
def chart(plain):
    plain.sources = [plain.source("chart", helm={"valueFiles": ["values-prod.yaml"]})]
    return plain


@pytest.fixture
def overlay(plain):
    plain.sources = [plain.source("overlay")]
    return plain


def chores(history, count, file=PLAIN, **how):
    """Each really changes the app."""
    for _ in range(count):
        history.commit({file: ("replicas: ", "replicas: 1")}, **how)


def test_among_dozens_of_commits_to_its_file_a_right_guess_costs_two_renders(plain):
    chores(plain, 20)
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY)
    plain.commit({PLAIN: ("shop/web:1.4.l", '"shop/web:1.4.l"  # pinned')})
    plain.commit({PLAIN: ("apiVersion", "# The shop.\n\napiVersion")})
    chores(plain, 15)
    found = plain.blame()
    assert culprit_of(found) == (guilty, True)
    assert place_of(found) == plain.line(PLAIN, "1.4.l")
    assert (found.text("origin.revision"), found.flag("origin.confirmed")) == (plain.head, True)
    assert len(plain.renders) == 4


def test_a_change_that_no_diff_gives_away_is_found_by_bisecting(plain):
    def outside(manifests, _):
        if len(str(manifests[0]["spec"]["replicas"])) > 12:
            manifests[0]["spec"]["template"]["spec"]["containers"][0]["image"] = "shop/web:1.4.l"
        return manifests

    plain.outside = outside
    chores(plain, 11)
    guilty = plain.commit({PLAIN: ("replicas: ", "replicas: 1")}, by=GUILTY)
    chores(plain, 20)
    assert culprit_of(plain.blame()) == (guilty, True)
    assert len(plain.renders) <= 8


def test_of_a_value_set_twice_the_last_time_counts(plain):
    for change in (BAD, GOOD):
        plain.commit({PLAIN: change})
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY)
    chores(plain, 2)
    assert culprit_of(plain.blame()) == (guilty, True)


def test_removing_an_override_is_the_change_and_its_place_is_where_it_was(chart):
    chart.commit({DEFAULTS: ("0.9.0", "1.4.l")})
    before = chart.head
    guilty = chart.commit({PROD: ("image:\n  tag: 1.4.0\n", "")}, by=GUILTY)
    chores(chart, 1, PROD)
    found = chart.blame()
    assert culprit_of(found) == (guilty, True)
    assert place_of(found) == chart.line(PROD, "tag", before)
    assert (found.text("origin.revision"), found.get("origin.present")) == (before, False)


def test_bumps_of_an_overridden_value_cost_no_render(chart):
    guilty = chart.commit({PROD: BAD}, by=GUILTY)
    for _ in range(12):
        chart.commit({DEFAULTS: ("tag: 0", "tag: 0.1")})
    found = chart.blame()
    assert (culprit_of(found), place_of(found)) == ((guilty, True), chart.line(PROD, "tag"))
    assert len(chart.renders) == 3


def test_a_template_that_was_reverted_and_changed_again(chart):
    wrong = ("{{ .Values.image.tag }}", "{{ .Chart.Version | upper }}")
    chart.commit({TEMPLATE_FILE: wrong})
    chores(chart, 2, PROD)
    chart.commit({TEMPLATE_FILE: wrong[::-1]})
    guilty = chart.commit({TEMPLATE_FILE: wrong}, by=GUILTY)
    found = chart.blame()
    assert (culprit_of(found), place_of(found)) == ((guilty, True), chart.line(TEMPLATE_FILE, "Chart.Version"))


def test_a_moved_file_and_a_renamed_container_are_not_the_change(plain):
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY)
    plain.commit({PLAIN: None, "k8s/shop.yaml": plain.trees[plain.head][PLAIN]})
    plain.commit({"k8s/shop.yaml": ("- name: web", "- name: app")})
    found = plain.blame(IMAGE.replace("[web]", "[app]"))
    assert (culprit_of(found), place_of(found)) == ((guilty, True), plain.line("k8s/shop.yaml", "1.4.l"))


def test_whoever_added_a_sound_object_is_not_blamed_for_a_later_edit(plain):
    empty = plain.commit({PLAIN: None, "k8s/map.yaml": "kind: ConfigMap\nmetadata: {name: map}\n"})
    plain.commit({PLAIN: DEPLOYMENT})
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY)
    assert culprit_of(plain.blame("", before=[empty], culprits=BY_IMAGE)) == (guilty, True)
    assert culprit_of(plain.blame("", before=[empty])) == NOBODY


def test_a_removed_object_gives_where_it_was(plain):
    before = plain.commit({"k8s/map.yaml": "kind: ConfigMap\nmetadata: {name: map}\n"})
    guilty = plain.commit({PLAIN: None}, by=GUILTY)
    plain.commit({"k8s/map.yaml": ("}", ", labels: {team: shop}}")})
    found = plain.blame("")
    assert (culprit_of(found), place_of(found)) == ((guilty, True), (PLAIN, 4))
    assert (found.text("origin.revision"), found.get("origin.present")) == (before, False)


def test_fields_that_different_commits_changed_name_nobody(plain):
    plain.commit({PLAIN: BAD})
    plain.commit({PLAIN: ("first-", "second-")})
    assert plain.blame(IMAGE, PASSWORD).value == {}


def test_a_hidden_value_is_compared_and_never_given(plain):
    guilty = plain.commit({PLAIN: ("first-", "second-")}, by=GUILTY, subject="Rotate, token=ghp_" + "a1B2" * 9)
    chores(plain, 1)
    found = plain.blame(PASSWORD)
    assert (culprit_of(found), place_of(found)) == ((guilty, True), plain.line(PLAIN, "hunter2"))
    assert "hunter2" not in str(found.value)
    assert "a1B2" not in str(found.value)


def test_a_value_that_the_chart_makes_up_is_nobodys(chart):
    guilty = chart.commit({PROD: BAD}, by=GUILTY)
    chores(chart, 1, PROD)
    assert culprit_of(chart.blame(PASSWORD)) == NOBODY
    assert culprit_of(chart.blame(PASSWORD, IMAGE)) == (guilty, True)


def test_a_change_outside_git_is_not_put_on_the_first_commit_after_a_cached_render(overlay):
    def outside(manifests, revisions):
        if revisions != [overlay.first]:
            manifests[0]["spec"]["template"]["spec"]["containers"][0]["image"] = "shop/web:1.4.l"
        return manifests

    overlay.outside = outside
    chores(overlay, 2, "base/web.yaml")
    assert culprit_of(overlay.blame()) == NOBODY


def test_of_two_editors_of_one_list_neither_is_named(plain):
    arguments = f"{CONTAINER}.args"
    guilty = plain.commit({PLAIN: ("          env:", "          args: [--prot=80]\n          env:")}, by=GUILTY)
    assert culprit_of(plain.blame(arguments)) == (guilty, True)
    plain.commit({PLAIN: ("--prot=80", "--prot=80, --verbose")})
    assert culprit_of(plain.blame(arguments)) == NOBODY


def test_a_generated_name_leads_to_the_config_file_unless_a_comment_changed_it(overlay):
    reference = ("          env:", "          envFrom:\n            - configMapRef: {name: settings}\n          env:")
    generator = "configMapGenerator:\n  - name: settings\n    files: [app.conf]\nresources:"
    config, name = "overlay/app.conf", f"{CONTAINER}.envFrom[0].configMapRef.name"
    good = overlay.commit({"base/web.yaml": reference, OVERLAY: ("resources:", generator), config: "a=1\nmode=fast\n"})
    guilty = overlay.commit({config: ("fast", "fats")}, by=GUILTY)
    found = overlay.blame(name, before=[good])
    assert (culprit_of(found), place_of(found)) == ((guilty, True), (config, 2))
    overlay.commit({config: ("a=1", "# Tuned.\na=1")})
    assert culprit_of(overlay.blame(name, before=[guilty])) == NOBODY


def test_of_a_generated_config_map_only_the_key_that_the_error_names_counts(overlay):
    reference = ("          env:", "          envFrom:\n            - configMapRef: {name: settings}\n          env:")
    generator = "configMapGenerator:\n  - name: settings\n    envs: [app.env]\nresources:"
    config, name = "overlay/app.env", f"{CONTAINER}.envFrom[0].configMapRef.name"
    good = overlay.commit({"base/web.yaml": reference, OVERLAY: ("resources:", generator), config: "A=1\nMODE=fast\n"})
    guilty = overlay.commit({config: ("fast", "fats")}, by=GUILTY)
    overlay.commit({config: ("A=1", "A=2")})
    about = {"before": [good], "after": [overlay.head], "suspects": [ObjectField(object=WEB, path=name)]}
    found = overlay.read(Topic.GUILTY_COMMIT, matching="MODE", **about)
    assert (culprit_of(found), place_of(found)) == ((guilty, True), (config, 2))
    assert found.text("field.path") == "data.MODE"
    assert culprit_of(overlay.read(Topic.GUILTY_COMMIT, matching="main.go", **about)) == NOBODY


def test_whoever_edits_the_same_argument_later_has_not_written_the_quoted_flag(plain):
    guilty = plain.commit({PLAIN: ("          env:", "          args: [serve --prot=80]\n          env:")}, by=GUILTY)
    plain.commit({PLAIN: ("=80", "=80 --verbose")})
    suspects = [ObjectField(object=WEB, path=f"{CONTAINER}.args")]
    about = {"before": [plain.first], "after": [plain.head], "suspects": suspects}
    assert culprit_of(plain.read(Topic.GUILTY_COMMIT, matching="--prot", **about)) == (guilty, True)


def test_another_spelling_of_an_amount_is_no_change(plain):
    guilty = plain.commit({PLAIN: ("256Mi", "1Mi")}, by=GUILTY)
    plain.commit({PLAIN: ("1Mi", "1024Ki")})
    assert culprit_of(plain.blame(LIMIT)) == (guilty, True)


def test_a_commit_that_does_not_render_is_named_only_as_probable(plain):
    plain.commit({PLAIN: ("replicas: 2", "replicas: [2")})
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY)
    plain.commit({PLAIN: ("[2", "2")})
    found = plain.blame()
    assert culprit_of(found) == (guilty, False)
    assert (place_of(found), found.flag("origin.confirmed")) == (plain.line(PLAIN, "1.4.l"), False)


def test_a_branch_that_was_merged_names_its_commit(plain):
    chores(plain, 2, on="release")
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY, on="release")
    chores(plain, 2, on="release")
    plain.commit({"README.md": "Shop\n"})
    merge = plain.commit({PLAIN: plain.trees[plain.tips["release"]][PLAIN]}, merging="release")
    plain.commit({"README.md": "The shop\n"})
    found = plain.blame()
    assert (culprit_of(found), found.text("commit.merge")) == ((guilty, True), merge)
    assert (found.text("commit.author"), len(plain.renders)) == (GUILTY, 7)


def test_a_merge_that_itself_made_the_change_is_named(plain):
    plain.commit({"README.md": "Shop\n"}, on="docs")
    chores(plain, 1)
    guilty = plain.commit({PLAIN: BAD, "README.md": "Shop\n"}, by=GUILTY, merging="docs")
    assert culprit_of(plain.blame()) == (guilty, True)


def test_a_merge_that_undid_the_trunks_correction_is_named(plain):
    plain.commit({PLAIN: BAD})
    plain.commit({"README.md": "Shop\n"}, on="docs")
    good = plain.commit({PLAIN: GOOD})
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY, merging="docs")
    assert culprit_of(plain.blame(before=[good])) == (guilty, True)


def test_two_changes_that_fail_only_together_do_not_name_the_merger(chart):
    on_branch = chart.commit({DEFAULTS: ("0.9.0", "1.4.l")}, on="defaults", by=GUILTY)
    chart.commit({PROD: ("image:\n  tag: 1.4.0\n", "")})
    chart.commit({DEFAULTS: ("0.9.0", "1.4.l")}, merging="defaults")
    assert culprit_of(chart.blame()) == (on_branch, False)


def test_a_branch_that_took_the_trunk_in_and_became_it(plain):
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY, on="release")
    good = plain.commit({"README.md": "Shop\n"})
    plain.commit({"README.md": "Shop\n"}, on="release", merging="main")
    assert culprit_of(plain.blame(before=[good], after=[plain.tips["release"]])) == (guilty, True)


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_force_push_over_the_last_good_revision(plain, is_gone):
    good = plain.commit({PLAIN: ("replicas: 2", "replicas: 3")})
    plain.tips["main"] = plain.first
    guilty = plain.commit({PLAIN: BAD}, by=GUILTY)
    chores(plain, 1)
    if is_gone:
        del plain.trees[good]
        plain.served.git("gc", "--prune=now", "-q")
    assert culprit_of(plain.blame("", before=[good], culprits=BY_IMAGE)) == (guilty, True)


def test_a_force_push_that_drops_the_correction_names_nobody(plain):
    bad = plain.commit({PLAIN: BAD})
    good = plain.commit({PLAIN: GOOD})
    plain.tips["main"] = bad
    chores(plain, 2)
    found = plain.blame(before=[good])
    assert (culprit_of(found), place_of(found)) == (NOBODY, plain.line(PLAIN, "1.4.l"))


@pytest.mark.parametrize("is_shallow", [False, True])
def test_the_oldest_commit_of_a_cut_history_is_not_named(plain, is_shallow):
    plain.commit({PLAIN: BAD})
    oldest = plain.commit(plain.trees[plain.head] | {"README.md": "Shop\n"}, root=not is_shallow)
    chores(plain, 1)
    if is_shallow:
        (plain.served.folder / "shallow").write_text(f"{oldest}\n")
    assert culprit_of(plain.blame()) == NOBODY


def test_of_two_repositories_that_move_the_one_that_changed_the_field(chart, server, tmp_path):
    values = TracedHistory(server, tmp_path / "cache", {"prod.yaml": FILES[PROD]}, "shop/values.git")
    chart.sources = [chart.source("chart", helm={"valueFiles": ["$values/prod.yaml"]}), values.source(ref="values")]
    chart.peers.append(values)
    chart.commit({DEFAULTS: ("0.9.0", "1.4.l")})
    guilty = values.commit({"prod.yaml": BAD}, by=GUILTY)
    chores(values, 1, "prod.yaml")
    found = chart.blame(before=[chart.first, values.first], after=[chart.head, values.head])
    assert (culprit_of(found), found.text("origin.repository")) == ((guilty, True), values.served.url)
    assert len(chart.renders) == 4


def test_the_line_of_a_field_that_no_commit_is_blamed_for(plain):
    plain.commit({PLAIN: BAD})
    found = plain.read(Topic.ORIGIN, after=[plain.head], suspects=[ObjectField(object=WEB)], culprits=BY_IMAGE)
    assert [(place_of(each), each.flag("origin.confirmed")) for each in found.each()] == [
        (plain.line(PLAIN, "1.4.l"), True)
    ]


def test_a_repository_that_cannot_be_read_costs_no_render(plain, server):
    plain.commit({PLAIN: BAD})
    server.login = "someone:else"
    with pytest.raises(SourceError):
        plain.blame()
    assert plain.renders == []


@pytest.mark.parametrize(
    ("file", "change", "text"),
    [
        (PROD, ("  tag: 1.4.0", '  tag: "1.4.0'), "tag"),
        (PROD, ("image:", "  image:"), "image"),
        (TEMPLATE_FILE, (".Values.replicas", ".Values.scaling.replicas"), "scaling"),
    ],
)
def test_the_commit_that_broke_a_chart(chart, file, change, text):
    chores(chart, 2, DEFAULTS)
    guilty = chart.commit({file: change}, by=GUILTY)
    chart.commit({file: "# The shop.\n" + chart.trees[guilty][file]})
    found = chart.breaker()
    assert (culprit_of(found), place_of(found)) == ((guilty, True), chart.line(file, text))
    assert len(chart.renders) <= 4


def test_a_removed_value_breaks_a_template_that_nobody_touched(chart):
    before = chart.commit({DEFAULTS: ("image:\n  repository: shop/web\n  tag: 0.9.0\n", "")})
    guilty = chart.commit({PROD: ("image:\n  tag: 1.4.0\n", "")}, by=GUILTY)
    chart.commit({TEMPLATE_FILE: ("kind: Deployment", "kind: Deployment # web")})
    found = chart.breaker()
    assert (culprit_of(found), place_of(found)) == ((guilty, True), chart.line(PROD, "tag", before))


def test_a_moved_file_that_a_kustomization_still_lists(overlay):
    guilty = overlay.commit({"base/web.yaml": None, "base/app.yaml": DEPLOYMENT}, by=GUILTY)
    overlay.commit({OVERLAY: ("resources", "# Production.\nresources")})
    found = overlay.breaker()
    assert (culprit_of(found), place_of(found)) == ((guilty, True), ("base/web.yaml", 0))


def test_a_folder_that_is_gone(plain):
    guilty = plain.commit({PLAIN: None}, by=GUILTY)
    plain.commit({"README.md": "Shop\n"})
    assert culprit_of(plain.breaker()) == (guilty, True)


def test_whoever_corrects_one_error_is_not_blamed_for_the_next(plain):
    plain.commit({"k8s/a.yaml": "kind: [ConfigMap\n"})
    guilty = plain.commit({PLAIN: ("replicas: 2", "replicas: 2: 3")}, by=GUILTY)
    plain.commit({"k8s/a.yaml": None})
    assert culprit_of(plain.breaker()) == (guilty, False)


def test_a_branch_that_renders_again_names_nobody(plain):
    plain.commit({PLAIN: ("replicas: 2", "replicas: [2")})
    plain.commit({PLAIN: ("[2", "2")})
    assert plain.breaker().value == {}


@pytest.mark.parametrize(
    "harmless",
    [
        {OVERLAY: ("resources", "namespace: shop\nresources")},
        {OVERLAY: ("  - base.yaml\n", ""), "overlay/base.yaml": None},
    ],
)
def test_a_remote_base_that_vanished_is_nobodys(overlay, harmless):
    """Argo CD still has the last good render in its cache."""
    unused = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: unused\n"
    overlay.first = overlay.commit({OVERLAY: ("base\n", "base\n  - base.yaml\n"), "overlay/base.yaml": unused})

    def outside(manifests, revisions):
        if revisions == [overlay.first]:
            return manifests
        error = "accumulating resources from 'https://git.example.com/platform/v2/base.yaml': 404 Not Found"
        raise refusal(f"`kustomize build .` failed exit status 1: Error: {error}")

    overlay.outside = outside
    overlay.commit(harmless)
    assert culprit_of(overlay.breaker()) == NOBODY
