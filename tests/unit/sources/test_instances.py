"""Several Argo CD instances as one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.demo.recorded import RecordedInstance
from diagnostics.deadline import Deadline
from diagnostics.engine import diagnose
from diagnostics.errors import OutOfReachError, SourceError
from diagnostics.model.identity import AppId, told_apart
from diagnostics.reports.finding import finding_of
from diagnostics.sources.multi_instance import MultiInstance, survey
from diagnostics.views.facts import Facts
from handlers.apps.names import is_link_to, read_name, split_instance
from handlers.proposals.approvers import Approvers
from handlers.proposals.offers import plans_in
from handlers.teams import Projects, Team
from tests.support.recordings import recorded

LABELS = st.from_regex(r"[a-z0-9]([a-z0-9-]{0,8}[a-z0-9])?", fullmatch=True)
APPS = st.builds(AppId, instance=st.sampled_from(["default", "eu", "http"]), namespace=LABELS, name=LABELS)


def moved(scenario, instance):
    snapshot = recorded(scenario)
    return snapshot.but(app=snapshot.app.but(instance=instance))


def named(name):
    instance = RecordedInstance([moved("healthy", name)])
    instance.name = name
    return instance


@pytest.mark.parametrize(
    ("pattern", "covered", "not_covered"),
    [
        ("shop", ["shop", "default:shop", "eu:shop"], ["eu:bank", "shop:bank"]),
        ("eu:shop", ["eu:shop"], ["shop", "default:shop", "eu:bank"]),
        ("eu-*:*", ["eu-1:shop", "eu-2:bank"], ["shop", "us:shop", "us:eu-1"]),
        ("e*", ["us:email"], ["eu:shop"]),
        ("?:shop", ["a:shop"], ["shop"]),
    ],
)
def test_which_projects_a_pattern_covers(pattern, covered, not_covered):
    assert [name for name in (*covered, *not_covered) if name in Projects((pattern,))] == covered


@given(APPS)
def test_an_address_reads_back_as_its_app(app):
    instance, rest = split_instance(f"`{app.address.upper()}`?", ["default", "eu", "http"])
    assert (instance or "default", *read_name(rest)) == (app.instance, app.name, app.namespace)


@given(st.lists(APPS, unique=True, max_size=5), st.booleans())
def test_choices_differ(apps, brief):
    assert len(set(told_apart(apps, brief=brief))) == len(apps)


@pytest.mark.parametrize("pasted", ["http://argo.example/applications/shop", "us:shop", "eu:", "shop"])
def test_other_colons_are_no_prefix(pasted):
    assert split_instance(pasted, ["eu", "http"]) == ("", pasted)


@pytest.mark.parametrize(
    ("address", "fits"),
    [
        ("https://argo.example/eu", True),
        ("https://Argo.example:443/eu/", True),
        ("https://argo.example", False),
        ("https://argo.example:8443/eu", False),
        ("https://argo.example/eu-2", False),
    ],
)
def test_which_argo_cd_a_link_is_to(address, fits):
    assert is_link_to("<https://argo.example/eu/applications/argocd/shop?view=tree>", address) is fits


def test_who_may_restart_one_argo_cd():
    plan = plans_in(diagnose(moved("image_tag_typo", "eu")))[0].but(affects_all=True)
    patterns = ("*", "eu:*", "us:*", "eu:default", "default")
    teams = [Team(projects=(pattern,), approvers=(f"U{index}",)) for index, pattern in enumerate(patterns)]
    assert Approvers(teams, None, read_only=False).of(plan) == ("U0", "U1")


@pytest.mark.parametrize(("scenario", "outages"), [("git_host_is_down", 1), ("registry_name_does_not_resolve", 2)])
def test_only_what_two_argo_cds_share_is_one_outage(scenario, outages):
    snapshots = [moved(scenario, instance) for instance in ("default", "eu")]
    assert len({finding_of(Facts(each), diagnose(each)).outage.key for each in snapshots}) == outages


def test_an_app_of_an_argo_cd_that_was_removed_is_absent_and_gets_no_fix():
    both, stranger = MultiInstance([named("default"), named("eu")]), moved("healthy", "us").app
    assert [app.instance for app in both.app_ids(Deadline(5))] == ["default", "eu"]
    assert both.open(stranger, Deadline(5)) is None
    with pytest.raises(OutOfReachError, match="no longer set up for Argo CD `us`"):
        both.controls(stranger, "default")


def test_when_no_argo_cd_answers_each_reason_is_given():
    def ask(member):
        raise SourceError(f"{member.name} is down.")

    with pytest.raises(SourceError, match=r"No Argo CD answers\. `eu`: eu is down\. `us`: us is down\."):
        survey([named("eu"), named("us")], ask, Deadline(5))
