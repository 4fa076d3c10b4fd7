"""Files in deploy/ that repeat each other, or the code, say the same."""

import json
import re
import tomllib

import yaml

from bot.config.git_section import GitSection
from bot.config.schema import Config
from tests.lab.layout import PROJECT

PACKAGE = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]


def load(name):
    return yaml.safe_load((PROJECT / "deploy" / name).read_text())


def pins(name):
    """Each package's line, with its version and hashes."""
    lines = (PROJECT / name).read_text().replace("\\\n", "").splitlines()
    return {(re.match(r"\S+", line)[0], frozenset(re.findall(r"sha256:\w+", line))) for line in lines}


def test_the_slack_manifests_differ_only_in_how_slack_reaches_the_bot():
    expected, url = load("slack-app-manifest.yaml"), "https://argo-why.example.com/slack/events"
    expected["features"]["slash_commands"][0]["url"] = url
    expected["settings"]["socket_mode_enabled"] = False
    for part in ("interactivity", "event_subscriptions"):
        expected["settings"][part]["request_url"] = url
    assert load("slack-app-manifest-http.yaml") == expected


def test_the_image_runs_every_dependency_in_the_version_that_is_tested():
    locked = pins("deploy/requirements.txt")
    assert locked < pins("requirements-dev.txt")
    assert all(hashes for _, hashes in locked)
    names = {pin.partition("==")[0] for pin, _ in locked}
    assert {re.match(r"[\w-]+", wanted)[0] for wanted in PACKAGE["dependencies"]} <= names


def test_the_chart_asks_for_the_image_of_this_version():
    assert load("chart/Chart.yaml")["appVersion"] == PACKAGE["version"]


def test_the_chart_takes_every_section_of_the_config():
    schema = json.loads((PROJECT / "deploy/chart/values.schema.json").read_text())
    assert schema["properties"]["config"]["properties"].keys() == Config.model_fields.keys()


def test_compose_mounts_each_file_that_it_names_and_runs_the_chart_s_redis():
    compose = load("compose/compose.yaml")
    for service in compose["services"].values():
        named = {path for name, path in service["environment"].items() if name.endswith("_FILE")}
        assert named == {f"/run/secrets/{name}" for name in service["secrets"]}
        assert set(service["secrets"]) <= compose["secrets"].keys()
    redis = compose["services"]["redis"]
    source, target, _ = redis["volumes"][-1].split(":")
    assert (PROJECT / "deploy/compose" / source).samefile(PROJECT / "deploy/chart/files/start-redis.sh")
    assert (redis["entrypoint"][-1], redis["image"]) == (target, load("chart/values.yaml")["redis"]["image"])


def test_compose_keeps_the_image_s_git_cache_on_a_volume():
    compose = load("compose/compose.yaml")
    cache = re.search(r"ARGO_WHY_GIT_CACHE=(\S+)/git", (PROJECT / "Dockerfile").read_text())[1]
    assert f"git-cache:{cache}" in compose["services"]["bot"]["volumes"] and "git-cache" in compose["volumes"]


def test_the_chart_takes_every_key_of_a_git_entry():
    schema = json.loads((PROJECT / "deploy/chart/values.schema.json").read_text())
    assert schema["definitions"]["gitEntry"]["properties"].keys() == GitSection.model_fields.keys()


def test_images_have_their_full_names():
    """CRI-O and Podman may refuse a short name, or look for it in another registry."""
    base = (PROJECT / "Dockerfile").read_text().partition("ARG BASE_IMAGE=")[2].split()[0]
    redis = load("chart/values.yaml")["redis"]["image"]
    assert [image.rpartition("/")[0] for image in (base, redis)] == ["docker.io/library"] * 2
