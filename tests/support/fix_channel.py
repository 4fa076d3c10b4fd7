"""A team's channel in which people press fix buttons, and the troubles that they press them for."""

import json
import re
import time
from dataclasses import dataclass

from bot.demo.standin.slack import buttons_of, words_of
from bot.demo.standin.workspace import Post
from tests.lab import clients
from tests.lab.manifests import claim, deployment, obj, stateful_set
from tests.support.conversation import bot_posts, new_channel

CHANNEL, OTHER_CHANNEL = "C0SHOP", "C0OTHER"
APPROVER, GROUP_APPROVER, DEVELOPER, OTHER_APPROVER = "U0APPROVER", "U0INGROUP", "U0DEVELOPER", "U0OTHERTEAM"
GROUP = "S0SRE"
AUTO_SYNC = {"automated": {"selfHeal": True}}
_RESULT = re.compile(r"(?:<@\w+> )+[🟢✅🔴⚠⛔]")


def settings(*, projects=("default", "own-*"), destructive=True, **fixes):
    shop = {
        "projects": projects,
        "channels": [CHANNEL],
        "approvers": [APPROVER, GROUP],
        "destructive_fixes": destructive,
    }
    other = {
        "projects": ["other"],
        "channels": [OTHER_CHANNEL],
        "approvers": [OTHER_APPROVER],
        "destructive_fixes": True,
    }
    return {
        "teams": [shop, other],
        "fixes": {"takeover_after": "3s"} | fixes,
        "answers": {"cache": "0s"},
        "watch": {"enabled": False},
    }


def through(proxy, account):
    return {"ARGOCD_SERVER": proxy.address, "ARGOCD_AUTH_TOKEN": clients.token(account), "KUBECONFIG": ""}


@dataclass
class Button:
    post: Post
    spec: dict


class FixChannel:
    def __init__(self, slack, channel=CHANNEL):
        self.slack, self.channel = slack, channel
        slack.workspace.groups[GROUP] = [GROUP_APPROVER]
        for name in (CHANNEL, OTHER_CHANNEL):
            new_channel(slack, name)
        self._mark = 0

    @property
    def posts(self):
        """Those since the last question."""
        return bot_posts(self.slack, self.channel)[self._mark :]

    @property
    def words(self):
        return "\n".join(map(words_of, self.posts))

    def until(self, text, seconds=90):
        try:
            self.slack.workspace.wait_for(lambda: text in self.words, seconds)
        except TimeoutError:
            raise AssertionError(f"The bot did not say {text!r}, but:\n{self.words}") from None

    def ask(self, text, user=DEVELOPER):
        self._mark = len(bot_posts(self.slack, self.channel))
        self.slack.command(text, channel=self.channel, user=user)
        # An earlier thread may still be growing.
        first = self.slack.workspace.wait_for(lambda: [post for post in self.posts if not post.thread_ts], 90)[0]
        self._mark += self.posts.index(first)
        if text.startswith("fix"):
            self.until("Not possible now")
        return self.words

    def buttons(self, prefix="fix:"):
        return [
            Button(post, spec)
            for post in self.posts
            for spec in buttons_of(post)
            if spec["action_id"].startswith(prefix)
        ]

    def offered(self):
        return [button.spec["action_id"].split(":")[1] for button in self.buttons()]

    def button(self, question, fix):
        self.ask(question)
        assert fix in self.offered(), self.words
        return self.buttons(f"fix:{fix}:")[0]

    def click(self, button, user=APPROVER, **who):
        self.slack.click(button.post, button.spec, user=user, **who)

    def refusal(self, button, user, **who):
        """What the bot tells this person alone."""

        def whispers():
            return [post for post in bot_posts(self.slack, button.post.channel) if post.only_for == user]

        earlier = len(whispers())
        self.click(button, user, **who)
        return words_of(self.slack.workspace.wait_for(lambda: whispers()[earlier:])[0])

    def card_button(self, action):
        try:
            return self.slack.workspace.wait_for(lambda: self.buttons(action))[-1]
        except TimeoutError:
            raise AssertionError(f"The bot gave no button {action!r}, but:\n{self.words}") from None

    def approve(self, button):
        self.click(button)
        if button.spec.get("style") == "danger":
            self.click(self.card_button("approve"), GROUP_APPROVER)

    def result(self, seconds=150):
        def results():
            return [text for post in self.posts if _RESULT.match(text := words_of(post))]

        try:
            return self.slack.workspace.wait_for(results, seconds)[-1]
        except TimeoutError:
            raise AssertionError(f"No result came, but:\n{self.words}") from None

    def run(self, question, fix):
        self.approve(self.button(question, fix))
        return self.result()


def audit_entries(redis):
    return [json.loads(fields[b"entry"]) for _, fields in redis.client.xrange("argo-why:audit")]


def application(app):
    return app.argo.get(app.path).json()


def uids(app, kinds):
    return {
        item["metadata"]["name"]: item["metadata"]["uid"]
        for item in json.loads(app.kubectl("get", kinds, "-ojson"))["items"]
    }


def head(app):
    return app.git("rev-parse", "HEAD")


def refresh_to_head(app):
    """A comparison that is under way can swallow a request to refresh."""
    app.wait("the push", lambda: app.refresh() or app.status()["sync"]["revision"] == head(app))


def unsynced_commit(app, *objects, **spec):
    app.deploy_healthy(deployment(), **spec)
    app.push(*objects or [deployment(spec={"replicas": 3})], message="Scale up")
    refresh_to_head(app)
    app.settle("OutOfSync")


def bad_release(app, policy=None, **spec):
    """Returns the good revision."""
    app.push(deployment())
    app.create(**({"syncPolicy": policy} if policy else {}), **spec)
    if not policy:
        app.sync()
    app.settle("Synced", "Healthy", "Succeeded")
    good = head(app)
    # Argo CD times its events to the second.
    time.sleep(1)
    app.push(deployment(image="registry.example/shop/web:1.4.l"), message="Bump web to 1.4.1")
    refresh_to_head(app) if policy else app.sync()
    app.until_pods("Degraded", 1)
    app.settle("Synced", "Progressing", "Succeeded")
    return good


def database(app, size="1Gi", **spec):
    claims = [{"metadata": {"name": "data"}, "spec": claim(size, app.name)}]
    return stateful_set(spec={"volumeClaimTemplates": claims} | spec)


def running_database(app, **spec):
    volume = {"capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}, "accessModes": ["ReadWriteOnce"]}
    app.apply(obj("v1", "PersistentVolume", app.name, spec=volume | {"storageClassName": app.name}))
    app.deploy_healthy(database(app), **spec)


def grown_database(app, **spec):
    running_database(app, **spec)
    app.push(database(app, "5Gi"), message="Grow the disk")
    app.sync()
    app.until_the_sync_fails()


def window(kind="deny", **more):
    return [{"kind": kind, "schedule": "* * * * *", "duration": "1h", "applications": ["*"]} | more]
