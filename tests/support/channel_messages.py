"""The channel message of each recording, as a reader sees it.

`python -m tests.support.channel_messages` prints how long they are, and with `--all` each message and its thread.
"""

import html
import re
import statistics
import sys
from datetime import UTC, datetime, timedelta
from functools import cache

from bot.demo.standin.slack import choices_of, words_of
from bot.render.diagnosis.message import render_diagnosis
from bot.render.incidents.message import first_message
from diagnostics.analysis.git_wording import in_words
from diagnostics.model.diagnosis import Change
from diagnostics.model.git import FieldOrigin, GitCommit, PullRequest
from diagnostics.reports.finding import Finding
from diagnostics.views.facts import Facts
from handlers.commands.question import Question
from handlers.incidents.incident import Incident, Member
from handlers.incidents.ports import IncidentView
from handlers.proposals.offers import Offer, plans_in
from tests.support.recordings import NAMES, diagnosed, proposal_for, recorded

PAGES = "https://git.example.com/shop"
_LINK = re.compile(r"<[^<>|]*\|([^<>]*)>")
_CODE_OR_BOLD = re.compile(r"```(.*?)```|`([^`]*)`|\*", re.DOTALL)


def as_seen(message):
    """Every section and context, without markup and the addresses of links."""
    words = _LINK.sub(r"\1", re.sub(r"<@\w+>", "@Ann Example", words_of(message)))
    return html.unescape(_CODE_OR_BOLD.sub(lambda found: found[1] or found[2] or "", words))


def offers_of(diagnosis):
    return tuple(Offer(plan, proposal_for(plan)) for plan in plans_in(diagnosis))


def answer(diagnosis):
    question, now = Question(verb="why", subject=diagnosis.app.address), datetime.now(UTC)
    return render_diagnosis(diagnosis.but(taken_at=now), question, now, offers_of(diagnosis))


def incident_view(diagnosis):
    """Once someone has taken it."""
    now, cause = datetime.now(UTC), next((each.id for each in diagnosis.causes), "")
    member = Member(app=diagnosis.app, project="shop", cluster=diagnosis.cluster, since=now, cause=cause)
    incident = Incident(channel="C1", opened_at=now, joined_at=now, members=(member,), taken_by="U0ANN")
    finding = Finding(diagnosis=diagnosis.but(taken_at=now))
    return IncidentView(incident=incident, channel="C1", now=now, finding=finding, offers=lambda: offers_of(diagnosis))


@cache
def with_a_commit(name):
    """As if Git had named a commit, its pull request and a line for every fault. No recording has read Git."""
    diagnosis = diagnosed(name)
    if diagnosis.verdict != "intervene":
        return diagnosis
    lead, *rest = diagnosis.causes
    commit = GitCommit(
        repository=PAGES,
        revision="5b1462f0a739c122bf4beee0b21ba60d02904233",
        subject="Release 1.4.1",
        author="Ann Example",
        date=diagnosis.taken_at - timedelta(minutes=15),
        link=f"{PAGES}/commit/5b1462f",
        pull_request=PullRequest(number=12, link=f"{PAGES}/pulls/12", state="merged"),
    )
    origin = FieldOrigin(file="web/values-prod.yaml", line=5, key="image.tag", confirmed=True, link=f"{PAGES}/src#L5")
    change = (lead.change or Change(summary="", revision="", sure=True)).but(commit=commit, commit_confirmed=True)
    return diagnosis.but(causes=(in_words(Facts(recorded(name)), lead.but(change=change, origin=origin)), *rest))


FORMS = {
    "An answer": lambda name: answer(diagnosed(name))[0],
    "An automatic post": lambda name: first_message(incident_view(diagnosed(name))),
    "An automatic post with a commit": lambda name: first_message(incident_view(with_a_commit(name))),
}


def lengths(form):
    return {name: len(as_seen(FORMS[form](name))) for name in NAMES}


def main():
    for name in NAMES if "--all" in sys.argv else ():
        message, thread = answer(diagnosed(name))
        buttons = " ".join(f"[{each['text']['text']}]" for each in choices_of(message))
        print(f"# {name}\n{as_seen(message)}\n{buttons}\n## Its thread\n{as_seen(thread) if thread else 'None.'}\n")
    for form in FORMS:
        sizes = lengths(form)
        longest = max(sizes, key=sizes.get)
        print(f"{form}: {statistics.median(sizes.values()):.0f} at the median, {sizes[longest]} at most ({longest})")


if __name__ == "__main__":
    main()
