"""Secrets in free text. This is best effort: it knows the usual shapes, and cannot know every one."""

import re
from functools import lru_cache

HIDDEN = "[hidden]"

SECRET_WORDS = (
    r"pass(?:word|wd|phrase)|(?<![a-z])pass(?![a-z])|pwd|secret|token|credential|(?<![a-z])auth(?![a-z])"
    r"|(?:api|access|account|private|signing|encryption|licen[cs]e|master|session|client|ssh|app)[_.-]?key"
    r"|(?<=_)key(?![a-z_])|cookie|(?<![a-z])(?:dsn|sig|salt)(?![a-z])"
)
_SECRET_WORD_CLUES = ("pass", "pwd", "secret", "token", "credential", "auth", "key", "cookie", "dsn", "sig", "salt")
"""Each of those words holds one of these."""
_SECRET_WORD = re.compile(SECRET_WORDS, re.IGNORECASE)
# Names such as secretName and TOKEN_FILE hold a pointer to a secret, not a secret.
_POINTER = re.compile(r"(?i)(?:name|ref|file|path|dir|ttl|seconds|enabled|method|mode|type)s?$|existing|pull_?secret")

# A quotation may be unclosed, because the line was cut.
_VALUE = r"""\\"(?:(?!\\").)*(?:\\")?|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|[^\s"'`][^\s`]*"""
_ASSIGNMENT = re.compile(
    rf"""(?P<name>(?:{SECRET_WORDS})[\w.-]{{0,40}})(?P<sign>\\?["']?\]?[ \t]{{0,8}}(?:=>|:=|=|:)[ \t]{{0,8}})"""
    rf"(?P<value>{_VALUE})",
    re.IGNORECASE,
)
# After a colon comes prose as often as a value: "failed to fetch token: unexpected status 401".
_ERROR_WORD = re.compile(r"(?i)(?:failed|invalid|error|cannot|unable|not?|expired|missing|required|secret|\d{3})[:,]?")
_PROSE = re.compile(r"[A-Za-z][a-z']*[:,]? \S|\d{3} [A-Z]")
_PASSWORD = re.compile(r"(?i)pass(?:word|wd|phrase)?$|pwd$")
_TAG_OR_PORT = re.compile(r"(?:v?\d+(?:\.\d+)+[\w.-]*|\d{1,5}|latest)(?:[\W]|$)")
_COUNT = re.compile(r"\d{1,3},?")


class _Shape:
    def __init__(self, clues: str, pattern: str, replacement: str) -> None:
        """Every match holds one of the `|`-separated clues, in either case. Most of a large app's texts hold none."""
        self.clues = clues.split("|")
        self.pattern = re.compile(pattern)
        self.replacement = replacement


_SHAPES = [
    _Shape(
        "private key",
        r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)",
        HIDDEN,
    ),
    # The body of a key whose first line is out of view.
    _Shape("", r"(?m)^[ \t]*(?=\S*[A-Z])(?=\S*[a-z])[A-Za-z0-9+/]{60,}={0,2}$", HIDDEN),
    # Up to the last @, since passwords hold unescaped ones. An image digest is no password.
    _Shape(
        "://",
        r"://(?:[^\s/:@\"']{0,200}:(?!\d{1,5}/)\S{1,2000}|(?!git@)[^\s/\"']{1,2000})@(?!sha256:)",
        f"://{HIDDEN}@",
    ),
    _Shape("@", r":[^\s:]{1,200}@(tcp|unix)\(", rf":{HIDDEN}@\1("),
    _Shape(
        "authorization",
        r"(?i)(authorization\\?[\"']?[:=] ?\[?\\?[\"']?)(?:\w+ )?(?=\S*[\d=])[\w.~+/=-]{8,}",
        rf"\1{HIDDEN}",
    ),
    _Shape("bearer|basic", r"\b(Bearer|Basic) (?![a-z]+\b)[\w.~+/=-]{8,}", rf"\1 {HIDDEN}"),
    _Shape("eyj", r"\beyJ[\w-]{8,}\.[\w-]+(?:\.[\w-]*)?", HIDDEN),
    _Shape(
        "xox|xapp|gl|sk-|hvs.",
        r"\b(?:xox[a-z]|xapp|glpat|gldt|glrt)-[\w-]{8,}|\bsk-[\w-]{20,}|\bhvs\.[\w-]{20,}",
        HIDDEN,
    ),
    _Shape("_", r"\b(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test|npm|dckr_pat)_[\w-]{16,}", HIDDEN),
    _Shape("akia|asia|aiza", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}", HIDDEN),
    _Shape("hooks.", r"(hooks\.slack\.com/)[\w/-]+", rf"\1{HIDDEN}"),
    _Shape("?|&", r"(?i)([?&](?:key|code|[\w-]{0,20}signature)=)[^\s&\"']+", rf"\1{HIDDEN}"),
    _Shape("--set", r"(--set(?:-\w+)?[ =][^\s=]{1,200}=)[^\s`]+", rf"\1{HIDDEN}"),
    _Shape("--", rf"(?i)(--[\w-]{{0,30}}(?:password|passwd|secret|token|api-key) )(?!-)(?:{_VALUE})", rf"\1{HIDDEN}"),
    _Shape("-u", r"((?:\s-u|--user) [^\s:]{1,100}:)\S+", rf"\1{HIDDEN}"),
    _Shape(
        "password|identified",
        r"(?i)(\b(?:password|identified by) (?:is )?)(?:'[^'\n]*'|\"[^\"\n]*\"|(?=\S*\d)\S{6,})",
        rf"\1{HIDDEN}",
    ),
    _Shape("<", r"(?i)(<(?:password|secret|token)>)[^<]+", rf"\1{HIDDEN}"),
]
_SHAPES_BY_CLUE = [(clue, shape) for shape in _SHAPES for clue in shape.clues]
_EVERY_CLUE = " ".join([*_SECRET_WORD_CLUES, *(clue for clue, _ in _SHAPES_BY_CLUE)])
_TERMINAL_CODES = re.compile(
    r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


@lru_cache(4096)
def names_a_secret(name: str) -> bool:
    return bool(_SECRET_WORD.search(name)) and not _POINTER.search(name)


def without_terminal_codes(text: str) -> str:
    """Colour codes can split a secret from its name, and others can rewrite the reader's screen."""
    return text if text.isprintable() else _TERMINAL_CODES.sub("", text)


def redact(text: str) -> str:
    text = without_terminal_codes(text)
    # Some other letters match an ASCII one when case is ignored.
    lower = text.lower() if text.isascii() else _EVERY_CLUE
    for shape in dict.fromkeys([shape for clue, shape in _SHAPES_BY_CLUE if clue in lower]):
        text = shape.pattern.sub(shape.replacement, text)
    may_assign = ("=" in text or ":" in text) and any(clue in lower for clue in _SECRET_WORD_CLUES)
    return _hide_assignments(text) if may_assign else text


def _hide_assignments(text: str) -> str:
    parts, position = [], 0
    while match := _ASSIGNMENT.search(text, position):
        parts.append(text[position : match.start("value")])
        if _assigns_secret(match):
            parts.append(HIDDEN)
            position = match.end()
        else:
            # What is kept may hold the next assignment.
            position = match.start("value")
    return "".join(parts) + text[position:]


def _assigns_secret(match: re.Match[str]) -> bool:
    """Rules and readers need the names in an error, and images, hosts, files and volumes are often called "auth"."""
    name, sign, value = match["name"], match["sign"], match["value"]
    if _POINTER.search(name) or _COUNT.fullmatch(value):
        return False
    if "=" in sign or (value[0] in "\"'\\" and sign[0] in "\"'\\"):
        return True
    before = match.string[max(0, match.start() - 100) : match.start()]
    if "." in name or re.search(r"/[\w.-]*\Z", before) or sign == '" : ':
        return False
    if sign == ":":
        return bool(_PASSWORD.search(name)) or not _TAG_OR_PORT.match(value)
    if _PASSWORD.search(name):
        return not _ERROR_WORD.fullmatch(value)
    return not _ERROR_WORD.fullmatch(value) and not _PROSE.match(match.string, match.start("value"))
