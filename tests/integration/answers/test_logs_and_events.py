"""`logs` and `events` on the lab."""

from bot.demo.standin.slack import words_of
from tests.lab.manifests import deployment
from tests.lab.resource_tree import until_the_tree_catches_up
from tests.support.conversation import new_channel
from tests.support.dialogue import Dialogue

FROM_ITS_POD, ON_THE_NEXT_LINE = "Zq7FromThePod4Xw", "hunter2"


def test_a_crash_loop_beside_a_sidecar(app, slack, redis, proxy, start_bare_bot):
    log = [f"warming cache {number}" for number in range(300)]
    # The name is the last line before the 200 that a diagnosis keeps.
    log[101:103] = "password:", ON_THE_NEXT_LINE
    log += [f"\x1b[33mcalling upstream with {FROM_ITS_POD}\x1b[0m", "FATAL: upstream refused the call"]
    sidecar = {"name": "mesh", "image": app.image(logs=["mesh is ready"]), "restartPolicy": "Always"}
    env = [{"name": "UPSTREAM_TOKEN", "value": FROM_ITS_POD}]
    image = app.image(exit_code=1, logs=log)
    app.deploy(deployment(spec={"replicas": 1}, pod={"initContainers": [sidecar]}, image=image, env=env))
    app.until("CrashLoopBackOff")
    until_the_tree_catches_up(app.name)
    start_bare_bot({"answers": {"deadline": "30s"}}, ARGOCD_SERVER=proxy.address)
    chat = Dialogue(slack, new_channel(slack))

    end = chat.command(f"logs {app.name}")
    headline, lines = end.posts
    assert "with exit code 1" in end.words and "upstream with [hidden]\nFATAL: upstream refused" in end.words
    assert (lines.thread_ts, proxy.count("/logs")) == (headline.ts, 1)
    assert "mesh is ready" in chat.press(lines, "Sidecar mesh").words
    pages = [lines]
    while "The log starts here" not in words_of(pages[-1]):
        (older,) = chat.press(pages[-1], "Older lines").posts
        assert older.thread_ts == headline.ts
        pages.append(older)
    assert "".join(map(words_of, pages)).count("warming cache") == 298
    (previous,) = chat.say("logs web previous", under=headline).posts
    assert "FATAL" in words_of(previous)
    assert "no previous run" in chat.say("logs mesh previous", under=headline).words

    events = chat.say("events", under=headline)
    assert "⚠️ *BackOff*" in events.words and "*OperationCompleted* · Argo CD" in events.words
    assert "Could not read" not in events.words

    stored = [redis.client.get(key) for key in redis.client.keys("argo-why:snapshot:*")]
    everything = repr([pages, events, stored])
    assert stored and FROM_ITS_POD not in everything and ON_THE_NEXT_LINE not in everything
    assert slack.api.refusals == []
