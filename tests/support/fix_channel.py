"""A team's channel in which people press fix buttons, and the troubles that they press them for."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass

from bot.demo.standin.slack import buttons_of, choices_of, words_of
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


def only_previews(button):
    return button.spec["action_id"].endswith(":preview")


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
        """Gives all that the bot says. For `fix`, that includes why the rest are not possible."""
        self._ask(text, user)
        if re.fullmatch(r"fix \S+", text):
            self.click(self._menu()["why-not"], user)
            self.until("Not possible now")
        return self.words

    def _ask(self, text, user=DEVELOPER):
        self._mark = len(bot_posts(self.slack, self.channel))
        self.slack.command(text, channel=self.channel, user=user)
        # An earlier thread may still be growing.
        first = self.slack.workspace.wait_for(lambda: [post for post in self.posts if not post.thread_ts], 90)[0]
        self._mark += self.posts.index(first)
        if text.startswith("why") and not first.only_for and (self.buttons() or "🟢" not in words_of(first)):
            # The previews are in its thread.
            with suppress(TimeoutError):
                self.slack.workspace.wait_for(lambda: any(post.thread_ts == first.ts for post in self.posts), 10)

    def buttons(self, prefix="fix:"):
        return [
            Button(post, spec)
            for post in self.posts
            for spec in buttons_of(post)
            if spec["action_id"].startswith(prefix)
        ]

    def _menu(self):
        """The first choice of `fix`'s menu for each fix id."""
        found = {}
        for post in self.posts:
            for spec in choices_of(post):
                if asked := re.match(r"(?:ask:\d+ )?fix \S+ (\S+)", spec.get("selected_option", spec).get("value", "")):
                    found.setdefault(asked[1], Button(post, spec))
        return found

    def offered(self):
        """The fixes with a button, and then those in the menu."""
        shown = [button.spec["action_id"].split(":")[1] for button in self.buttons()]
        return shown + [fix for fix in self._menu() if fix not in (*shown, "why-not")]

    def button(self, question, fix):
        self._ask(question)
        return self.choose(fix)

    def choose(self, fix):
        """The button of a fix that the last answer offers, by way of its menu if need be."""
        assert fix in self.offered(), self.words
        if not self.buttons(f"fix:{fix}:"):
            self.click(self._menu()[fix], DEVELOPER)
        return self.slack.workspace.wait_for(lambda: self.buttons(f"fix:{fix}:"), 90)[0]

    def click(self, button, user=APPROVER, **who):
        """Where the button only brings up a preview, it presses the one in that preview too."""
        button = self.previewed(button, user, **who)
        self.slack.click(button.post, button.spec, user=user, **who)

    def previewed(self, button, user=APPROVER, **who):
        """The button that starts the fix: this one, or that of the preview which it brings up."""
        if not only_previews(button):
            return button
        shown = self._reply_to(button, user, **who)
        assert buttons_of(shown), words_of(shown)
        return Button(shown, buttons_of(shown)[0])

    def refusal(self, button, user, **who):
        """What the bot tells this person alone."""
        reply = self._reply_to(button, user, **who)
        if only_previews(button) and buttons_of(reply):
            reply = self._reply_to(Button(reply, buttons_of(reply)[0]), user, **who)
        return words_of(reply)

    def _reply_to(self, button, user, **who):
        def whispers():
            posts = self.slack.workspace.posts(button.post.channel)
            return [post for post in posts if post.only_for == user and post.ts not in earlier]

        earlier = {post.ts for post in self.slack.workspace.posts(button.post.channel)}
        self.slack.click(button.post, button.spec, user=user, **who)
        return self.slack.workspace.wait_for(whispers)[0]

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
