"""Asking for a pull request in Slack, and looking at what it does on Gitea."""

import re

from bot.demo.standin.slack import words_of
from tests.lab import clients, gitea
from tests.lab.gitea_monorepo import TOKEN_VARIABLE
from tests.support.conversation import new_channel
from tests.support.fix_channel import CHANNEL, FixChannel, settings

OPENED, HEALTHY = "Nothing is deployed until someone merges it, and I will say when", "is healthy, with"


def git_settings(channels=(), **entry):
    config = settings()
    config["teams"][0]["channels"] = [CHANNEL, *channels]
    listed = {"url": gitea.PREFIX, "kind": "gitea", "token_variable": TOKEN_VARIABLE, "pull_requests": True}
    return config | {"git": [listed | entry]}


def git_variables(cache):
    gitea.ensure_up()
    return {TOKEN_VARIABLE: gitea.token(), "ARGO_WHY_GIT_CACHE": str(cache)}


class PullRequestChannel(FixChannel):
    def __init__(self, slack, channel=CHANNEL):
        super().__init__(slack, channel)
        new_channel(slack, channel)

    def offer(self, app, fix, saying=""):
        """The button, which comes when Git has answered, in an answer that says this too.

        It asks again, as a reader would: a fault may take a moment to show, and a busy Argo CD may miss a read.
        """

        def offered():
            self.ask(f"why {app}")
            return self.slack.workspace.wait_for(lambda: saying in self.words and self.buttons(f"fix:{fix}:"), 15)[0]

        for _ in range(4):
            try:
                return offered()
            except TimeoutError:
                continue
        raise AssertionError(f"The bot offered no {fix} with {saying!r}, but:\n{self.words}")

    def open(self, app, fix):
        """Gives the pull request's number."""
        self.click(self.offer(app, fix))
        result = self.result()
        assert OPENED in result, self.words
        return number_in(result)

    def times_told(self, text):
        """Cards and the line under an answer repeat the latest news, so only messages of their own count."""
        return sum(text in words_of(post) and len(post.blocks) == 1 for post in self.posts)


def number_in(text):
    return int(re.search(r"/pulls/(\d+)\|pull request #\1>", text)[1])


def changed_lines(repo, before, after):
    lines = repo.git("diff", "--unified=0", before, after).splitlines()
    return [line.rstrip() for line in lines if re.match(r"[-+](?!--|\+\+)", line)]


def branches(repo):
    return sorted(row.partition("refs/heads/")[2] for row in repo.git("ls-remote", "--heads", "origin").splitlines())


def rendered(app):
    """Its settings, and its manifests as Git has them now."""
    app.catch_up()
    manifests = clients.wait("a render", lambda: app.argo.get(f"{app.path}/manifests").raise_for_status().json())
    # The chart's test hook has a random name.
    return app.argo.get(app.path).json()["spec"], [
        each for each in manifests["manifests"] if "helm.sh/hook" not in each
    ]
