"""Every Git read, on an app whose chart, parent and commits are full of secrets."""

import json

from diagnostics.model.diagnosis import Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.edits import AskedChange
from diagnostics.model.snapshot import THROUGH_GIT, ObjectField, Read, Topic
from diagnostics.sources.tracing.reads import GIT_FETCHERS
from tests.integration.git.declarations.test_declarations import ELEMENTS, application, application_set, generate
from tests.integration.git.declarations.test_declarations import WEB as CHART
from tests.support.git.generated_fleet import GeneratedFleet
from tests.support.git.planned_edits import IMAGE, WEB, patch_read
from tests.support.git.server import GitServer

PLANTED = "Pl4nted"
TOKEN = f"ghp_{PLANTED}{'a1B2' * 8}"[:40]
SETTINGS = f"""\
helm:
  parameters:
    - {{name: replicas, value: '1'}} # was {PLANTED}InAComment1
    - {{name: db.password, value: {PLANTED}Parameter1}}
  values: |
    database: postgres://shop:{PLANTED}InAnAddress1@db/shop
"""
SPOILED = f"password: {PLANTED}Broken1: x"
OWN = WEB.but(namespace="argocd")


def test_no_git_read_gives_a_secret(tmp_path, stack):
    stack.callback((server := GitServer(tmp_path / "host")).close)
    fleet = GeneratedFleet(server, tmp_path)
    fleet.items = lambda *_: [Doc(each) for each in fleet.objects.values()]
    commit = fleet.repository.commit
    fleet.repository.commit = lambda files: commit(files, f"Deploy with {TOKEN}")
    values, template, parent = "web/values.yaml", "web/templates/web.yaml", "apps/web.yaml"
    good = fleet.commit(
        f"{CHART}== {parent}\n{application('web', SETTINGS)}",
        (values, "mode: live", f"mode: {PLANTED}Argument1"),
        (template, "spec:\n", "spec:\n  replicas: {{ .Values.replicas }}\n"),
        (parent, "repoURL: http://", f"repoURL: http://shop:{PLANTED}Login1@"),
    )
    fleet.root("apps")
    fleet.deploy("root", "web")
    bad = fleet.commit("", (values, '"1.0"', '"1.l"'), (values, "Argument1", "Argument2"))
    declared = fleet.commit("", (parent, "value: '1'", "value: '9'"), (parent, "Parameter1", "Parameter2"))
    fleet.deploy("root", "web")
    url, deployed, whole = fleet.repository.url, (declared,), (ObjectField(object=OWN),)
    setting = ("spec", "source", "helm", "parameters", "[db.password]", "value")
    patch = patch_read((OWN, {"spec": {"replicas": 2}}))
    revert = Read(topic=Topic.REVERT, matching=url, revision=bad, asked=(IMAGE,))
    reads = [
        Read(
            topic=Topic.GUILTY_COMMIT,
            before=(good,),
            after=deployed,
            suspects=(ObjectField(object=OWN, path=IMAGE.text),),
        ),
        Read(topic=Topic.ORIGIN, after=deployed, suspects=whole, culprits=(Culprit(path="args"),)),
        Read(topic=Topic.DEPLOYED_SETTING, history_id=0, suspects=whole, culprits=(Culprit(path="replicas$"),)),
        Read(topic=Topic.FAULTY_SETTING, setting=setting),
        Read(topic=Topic.APP_COMMITS, history_id=1),
        Read(topic=Topic.SHARED_FILES, matching=url, revision="main", files=(values,)),
        revert,
        revert.but(revision=declared, of_settings=True, asked=(AskedChange(text="spec.source.helm"),)),
        patch,
        patch.but(topic=Topic.PATCH_PLACES, after=deployed),
        Read(topic=Topic.CHANGED_LINES, before=(good,), after=(bad,), suspects=whole, culprits=(Culprit(path="args"),)),
        Read(topic=Topic.BRANCH_POINTS, before=(good,), after=(bad,)),
        Read(topic=Topic.ANCESTRY, revision=bad, after=deployed),
    ]

    def perform(read):
        return json.dumps(GIT_FETCHERS.methods[read.topic](fleet.traced("web"), read))

    found = [*map(perform, reads)]
    broken = fleet.commit("", (values, "mode: ", f"{SPOILED}\nmode: "))
    reads += [Read(topic=Topic.BREAKING_COMMIT, before=deployed, after=("main",)), revert.but(revision=broken)]
    error = f"Error: failed to parse values.yaml: yaml: line {fleet.texts[values].splitlines().index(SPOILED) + 1}: bad"
    reads += [Read(topic=Topic.CHANGED_LINES, before=deployed, after=(broken,), matching=error)]
    found += map(perform, reads[-3:])
    generated = fleet.commit(f"== apps/set.yaml\n{application_set(ELEMENTS, SETTINGS)}", (values, f"{SPOILED}\n", ""))
    fleet.deploy("root")
    generate(fleet, SETTINGS)
    reads += [Read(topic=Topic.GENERATED_SPEC, revision=generated)]
    found += map(perform, reads[-1:])

    # The host's API gives only a number, a state and a commit.
    assert {read.topic for read in reads} == {*THROUGH_GIT} - {Topic.PULL_REQUEST_OF_COMMIT}
    for read, text in zip(reads, found, strict=True):
        assert PLANTED not in text
        signs = ["behind"] if read.topic is Topic.GENERATED_SPEC else [".yaml", bad]
        assert read.topic is Topic.SHARED_FILES or any(sign in text for sign in signs), (read.topic, text)
