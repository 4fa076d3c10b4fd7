"""Foreign text that looks like Markdown, and what a parser makes of a document."""

from hypothesis import strategies as st
from markdown_it import MarkdownIt

PARSER = MarkdownIt().enable(["table", "strikethrough"])
PIECES = (
    *("```", "````", "~~~", "`", "\n", "\r", " ", "    ", "\\", "\x1b[31m", "word", "/close", "@all", "#12", "# "),
    *("- ", "1. ", "---", "===", ">>>", "*a*", "</details>", "<img src=x>", "<!--", "![x](http://e.example)", "|"),
)
foreign = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "".join([*pieces, "end"]))


def shape(text):
    tokens = PARSER.parse(text)
    inline = {child.type for token in tokens for child in token.children or ()} - {"text", "code_inline"}
    return [(token.type, token.content * (token.type == "html_block")) for token in tokens], inline
