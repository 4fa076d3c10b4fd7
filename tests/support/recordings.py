"""Recorded snapshots, and edits that turn them into states which the lab cannot stage."""

import json
import pickle
import secrets
from datetime import timedelta
from functools import cache

from bot.demo.standin.block_limits import check_edit, check_message
from bot.render.answers import render
from bot.render.notices import private_answer
from diagnostics import snapshot_file
from diagnostics.engine import diagnose
from diagnostics.model.snapshot import Snapshot
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from handlers.commands.question import Question
from handlers.commands.registry import PLANS
from handlers.commands.replies import Answer
from handlers.proposals.offers import Offer, plans_in
from handlers.proposals.proposal import Proposal, now
from tests.lab.layout import PROJECT
from tests.lab.scenarios import SCENARIOS

RECORDED = PROJECT / "tests" / "snapshots"
NAMES = [name for name, case in SCENARIOS.items() if case.recorded]
_RENDERED = set()


def render_every_answer(snapshot):
    """Checks each against Slack's limits. Gives the reports, by verb."""
    reports = {verb: plan(Facts(snapshot)) for verb, plan in PLANS.items()}
    for verb, report in reports.items():
        # Most damage to a snapshot leaves most of its reports as they were.
        if (key := (verb, snapshot.taken_at, pickle.dumps(report))) not in _RENDERED:
            _render(verb, report, snapshot.taken_at)
            _RENDERED.add(key)
    return reports


def _render(verb, report, moment):
    offers = tuple(Offer(fix, proposal_for(fix, f"{number:032x}")) for number, fix in enumerate(plans_in(report)))
    answer = Answer(report=report, question=Question(verb=verb, subject="a/b"), offers=offers)
    headline, details = render(answer, moment)
    for message in (headline, details, private_answer(headline, details, "", None)):
        while message:
            _check(message.text, json.dumps(message.blocks))
            message = message.sequel


@cache
def _check(text, blocks):
    check_message(text, json.loads(blocks))
    check_edit(text)


def proposal_for(plan, proposal_id=""):
    proposal_id = proposal_id or secrets.token_hex(16)
    return Proposal(id=proposal_id, plan=plan, channel="C1", workspace="T1", asked_by="U1", expires=now())


@cache
def recorded(name) -> Snapshot:
    return snapshot_file.load(RECORDED / f"{name}.json")


@cache
def diagnosed(name):
    return diagnose(recorded(name))


class Edit:
    def __init__(self, name):
        self.body = recorded(name).model_dump(mode="json")
        self.now = recorded(name).taken_at
        self.status = self.body["application"]["status"]

    def readings(self, topic, kind=None):
        return [
            reading
            for reading in self.body["readings"]
            if reading["read"]["topic"] == topic and (not kind or reading["read"]["target"]["kind"] == kind)
        ]

    def object(self, kind):
        """The first of its kind that was read, from Argo CD or from Kubernetes."""
        return [*self.readings("object", kind), *self.readings("cluster", kind)][0]["data"]

    def refuse(self, message):
        """Give the sync's refused object another error."""
        steps = self.status["operationState"]["syncResult"]["resources"]
        next(step for step in steps if step.get("status") == "SyncFailed")["message"] = message
        return self

    def condition(self, kind, message):
        self.status["conditions"] = [{"type": kind, "message": message}]
        return self

    def nodes(self, kind):
        return [node for node in self.readings("tree")[0]["data"]["nodes"] if node["kind"] == kind]

    @property
    def pod(self):
        return self.readings("object", "Pod")[0]["data"]

    @property
    def container(self):
        return self.pod["status"]["containerStatuses"][0]

    def ago(self, seconds):
        return (self.now - timedelta(seconds=seconds)).isoformat()

    def pod_events(self, *events):
        """Each is (reason, message, seconds ago)."""
        target = self.readings("object", "Pod")[0]["read"]["target"]
        data = [
            {"reason": reason, "message": text, "type": "Warning", "lastTimestamp": self.ago(age)}
            | {"involvedObject": {"uid": target["uid"]}}
            for reason, text, age in events
        ]
        return self.answer("events", target, data)

    def answer(self, topic, target, data):
        """Of two readings of the same thing, the later counts."""
        read = {"topic": topic, "target": target and {"cluster": "in-cluster"} | target}
        self.body["readings"].append({"read": read, "outcome": "found", "data": data})
        return self

    def log(self, *lines):
        self.readings("log")[0]["data"]["lines"] = list(lines)
        return self

    def lose(self, topic, outcome="timed-out"):
        for reading in self.readings(topic):
            reading.update(outcome=outcome, data=None, detail="No answer came.")
        return self

    def begun(self, seconds):
        """Set the clock to this long after the deploy began."""
        began = Application(self.body["application"]).deploy_started
        return self.later(seconds=(began - self.now).total_seconds() + seconds)

    def later(self, **delta):
        self.now += timedelta(**delta)
        self.body["taken_at"] = self.now.isoformat()
        return self

    def snapshot(self):
        return Snapshot.model_validate(self.body)

    def diagnosis(self):
        return diagnose(self.snapshot())

    def first(self):
        return self.diagnosis().causes[0]
