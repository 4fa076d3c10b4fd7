"""The stand-in refuses what Slack refuses. Otherwise the other tests would prove nothing."""

import pytest
from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError

from bot.demo.standin.workspace import CHANNEL, PERSON
from tests.integration.conversation import new_channel


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def buttons(*labels, **more):
    elements = [
        {"type": "button", "text": {"type": "plain_text", "text": label}, "action_id": label[:9], **more}
        for label in labels
    ]
    return {"type": "actions", "elements": elements}


def refusal(slack, **arguments):
    with pytest.raises(SlackApiError) as caught:
        WebClient(slack.api.bot_token, slack.api_url).chat_postMessage(**{"channel": CHANNEL, "text": "a"} | arguments)
    return caught.value.response


@pytest.mark.parametrize(
    "blocks",
    [
        [section("x" * 3001)],
        [section("")],
        [section("x")] * 51,
        [buttons("x" * 76)],
        [buttons("same", "same")],
        [buttons("a", value="x" * 2001)],
        [buttons(*map(str, range(26)))],
        [{"type": "context", "elements": [section("x")["text"]] * 11}],
    ],
)
def test_block_limits(slack, blocks):
    assert refusal(slack, blocks=blocks)["error"] == "invalid_blocks"


def test_channels(slack):
    assert refusal(slack, channel="C0NOWHERE")["error"] == "channel_not_found"
    assert refusal(slack, channel=new_channel(slack, is_member=False))["error"] == "not_in_channel"


def test_a_burst_of_posts_is_rate_limited(slack):
    client = WebClient(slack.api.bot_token, slack.api_url)
    with pytest.raises(SlackApiError) as caught:
        for _ in range(100):
            client.chat_postMessage(channel=CHANNEL, text="a", blocks=[section("x" * 3000)])
    assert (caught.value.response.status_code, caught.value.response.headers["Retry-After"]) == (429, "1")
    assert slack.workspace.posts(CHANNEL)


def test_a_response_url_works_five_times(slack):
    responder = WebhookClient(slack.url + slack.api.response_path(CHANNEL, PERSON))
    assert [responder.send(text="a").status_code for _ in range(6)] == [200] * 5 + [404]
