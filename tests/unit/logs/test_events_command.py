"""`events`: their order, how they are merged, and what it reads of a large app."""

from diagnostics.model.snapshot import Outcome, Topic
from diagnostics.reports.events import MOST_OBJECTS, MOST_ROWS, report_events
from tests.lab.manifests import config_map, deployment
from tests.support.talking_cluster import TalkingCluster, messages, said


def test_warnings_come_first_and_then_the_newest():
    cluster = TalkingCluster(deployment())
    cluster.event("web", "ScalingReplicaSet", "Scaled up", 5, "Normal").event("web-0", "Unhealthy", "No answer", 500)
    cluster.event("Application", "OperationCompleted", "Sync operation failed", 50)
    cluster.event("web-0", "Pulled", "Pulled it", 90, "Normal")
    report = cluster.report(report_events)
    assert [row.reason for row in report.rows] == ["OperationCompleted", "Unhealthy", "ScalingReplicaSet", "Pulled"]
    assert report.summary == "2 warnings and 2 normal events."
    headline, rest = messages(report, "events")
    assert "<!date^" in str(headline.blocks[1]) and "Scaled up" not in str(headline) and "Scaled up" in str(rest)
    assert len(messages(report, "events", in_thread=True)) == 1


def test_like_events_are_one_row_with_their_count():
    cluster = TalkingCluster(deployment("web"), deployment("api"))
    for pod, address in (("web-0", "10.0.0.4"), ("api-0", "10.0.0.17")):
        cluster.event(pod, "Unhealthy", f"Probe of {pod} failed: dial tcp {address}:80", count=4)
    cluster.event("web-0", "Unhealthy", "Probe of web-0 failed: dial tcp 10.0.0.4:80", 5, series={"count": 30})
    cluster.event("web-0", "Pulling", "Pulling web:1.4.0").event("web-0", "Pulling", "Pulling web:1.4.1")
    report = cluster.report(report_events)
    assert sorted((row.count, len(row.objects)) for row in report.rows) == [(1, 1), (1, 1), (38, 2)]
    assert "*Unhealthy* ×38 · `Pod/web-0` and 1 more" in said(report, "events")


def test_no_events_is_told_from_events_that_could_not_be_read():
    cluster = TalkingCluster(deployment())
    assert cluster.report(report_events).summary == "No events. Kubernetes keeps them for about an hour."
    cluster.failures[Topic.EVENTS] = {"outcome": Outcome.TIMED_OUT, "detail": "No answer came.", "data": None}
    words = said(cluster.report(report_events), "events")
    assert "No events in what I could read" in words
    assert "Could not read the events of `Pod/web-0` and the events of `Deployment/web`. No answer came." in words


def test_of_a_large_app_it_reads_few_objects_and_those_in_trouble_first():
    cluster = TalkingCluster(*(config_map(f"page-{n}") for n in range(50)), *(deployment(f"w{n}") for n in range(50)))
    report = cluster.crashing("w37").event("w37-0", "BackOff", "Back-off restarting").report(report_events)
    read = [each.target.name for each in cluster.reads if each.topic is Topic.EVENTS]
    assert (len(read), read[:2]) == (MOST_OBJECTS, ["w37-0", "w37"])
    assert report.rows[0].reason == "BackOff"
    assert f"{MOST_OBJECTS} of its 100 objects" in said(report, "events")


def test_many_events_fit_and_stay_text():
    cluster = TalkingCluster(deployment())
    for number in range(45):
        cluster.event("web-0", f"<!here> *{number}*", "<!channel> & ``` " * 100)
    report = cluster.report(report_events)
    assert (len(report.rows), report.omitted) == (MOST_ROWS, 45 - MOST_ROWS)
    for in_thread in (False, True):
        words = said(report, "events", in_thread=in_thread)
        assert "<" not in words
        assert f"{45 - words.count('here&gt;')} more events" in words


def test_a_parent_with_hidden_children_shows_only_its_changes_of_status():
    cluster = TalkingCluster().event("Application", "ResourceDeleted", "deleted argoproj.io/Application 'secret-app'")
    cluster.event("Application", "ResourceUpdated", "Updated sync status: Synced -> OutOfSync", kind="Normal")
    assert "secret-app" in said(cluster.report(report_events), "events")
    words = said(cluster.report(report_events, hides_children=True), "events")
    assert "secret-app" not in words and "OutOfSync" in words
