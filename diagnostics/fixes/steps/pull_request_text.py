"""The title and text of a pull request, and the message of its commit."""

import textwrap

from diagnostics.fixes.steps.markdown import inert, markdown, markdown_link
from diagnostics.fixes.steps.step import Signature
from diagnostics.model.base import Model
from diagnostics.text.words import code, cut, sentences

_LONGEST_TITLE = 200


class PullRequestText(Model):
    """What a pull request says, in sentences with the markup of `text.words`. They name no app of another project."""

    subject: str
    cause: str
    change: str
    checked: str
    sharing: str = ""
    thread: str = ""
    """The link to where it was approved."""

    @property
    def title(self) -> str:
        return cut(inert(self.subject), _LONGEST_TITLE)

    @property
    def commit_message(self) -> str:
        # One sentence has the whole paragraph, so that no line of foreign text can pass for a trailer.
        body = textwrap.shorten(inert(sentences(self.change, self.cause)), 600, placeholder="…")
        return f"{self.title}\n\n{body}\n"

    def body(self, signature: Signature) -> str:
        thread = markdown_link("the Slack thread", self.thread)
        approved = markdown(f"{code(signature.approvers)}, as the argo-why fix {code(signature.mark)}")
        paragraphs = {
            "What is wrong": markdown(self.cause),
            "This change": markdown(self.change),
            "Other apps": markdown(self.sharing),
            "Checked": markdown(self.checked),
            "Approved by": f"{approved}, in {thread or 'Slack'}. That approved opening this, and is no review of it.",
        }
        return "\n\n".join(f"**{heading}:** {text}" for heading, text in paragraphs.items() if text) + "\n"
