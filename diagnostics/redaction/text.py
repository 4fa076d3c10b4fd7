"""Secrets in free text. This is best effort: it knows the usual shapes, and cannot know every one."""

import re
from functools import lru_cache

HIDDEN = "[hidden]"

SECRET_WORDS = (
    r"pass(?:word|wd|phrase)|(?<![a-z])pass(?![a-z])|pwd|secret|token|credential|(?<![a-z])auth(?![a-z])"
    r"|(?:api|access|account|private|signing|encryption|licen[cs]e|master|session|client|ssh|app)[_.-]?key"
    r"|(?<=_)key(?![a-z_])|cookie|(?<![a-z])(?:dsn|sig|salt)(?![a-z])"
)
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

_LOWER_CASE_TOKEN = r"\b(?:xox[a-z]|xapp|glpat|gldt|glrt)-[\w-]{8,}|\bsk-[\w-]{20,}|\bhvs\.[\w-]{20,}"
_SLACK_HOOK = r"(hooks\.slack\.com/)[\w/-]+"
_SHAPES = [
    (re.compile(pattern, flags), replacement)
    for pattern, replacement, flags in [
        (r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)", HIDDEN, re.DOTALL),
        # The body of a key whose first line is out of view.
        (r"^[ \t]*(?=\S*[A-Z])(?=\S*[a-z])[A-Za-z0-9+/]{60,}={0,2}$", HIDDEN, re.MULTILINE),
        # Up to the last @, since passwords hold unescaped ones. An image digest is no password.
        (r"://(?:[^\s/:@\"']{0,200}:(?!\d{1,5}/)\S{1,2000}|(?!git@)[^\s/\"']{1,2000})@(?!sha256:)", f"://{HIDDEN}@", 0),
        (r":[^\s:]{1,200}@(tcp|unix)\(", rf":{HIDDEN}@\1(", 0),
        (r"(authorization\\?[\"']?[:=] ?\[?\\?[\"']?)(?:\w+ )?(?=\S*[\d=])[\w.~+/=-]{8,}", rf"\1{HIDDEN}", re.I),
        (r"\b(Bearer|Basic) (?![a-z]+\b)[\w.~+/=-]{8,}", rf"\1 {HIDDEN}", 0),
        (r"\beyJ[\w-]{8,}\.[\w-]+(?:\.[\w-]*)?", HIDDEN, 0),
        (_LOWER_CASE_TOKEN, HIDDEN, 0),
        (r"\b(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test|npm|dckr_pat)_[\w-]{16,}", HIDDEN, 0),
        (r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}", HIDDEN, 0),
        (_SLACK_HOOK, rf"\1{HIDDEN}", 0),
        (r"([?&](?:key|code|[\w-]{0,20}signature)=)[^\s&\"']+", rf"\1{HIDDEN}", re.I),
        (r"(--set(?:-\w+)?[ =][^\s=]{1,200}=)[^\s`]+", rf"\1{HIDDEN}", 0),
        (rf"(--[\w-]{{0,30}}(?:password|passwd|secret|token|api-key) )(?!-)(?:{_VALUE})", rf"\1{HIDDEN}", re.I),
        (r"((?:\s-u|--user) [^\s:]{1,100}:)\S+", rf"\1{HIDDEN}", 0),
        (r"(\b(?:password|identified by) (?:is )?)(?:'[^'\n]*'|\"[^\"\n]*\"|(?=\S*\d)\S{6,})", rf"\1{HIDDEN}", re.I),
        (r"(<(?:password|secret|token)>)[^<]+", rf"\1{HIDDEN}", re.I),
    ]
]
# Most texts in a large app are names, uids and lower-case words, and no other shape fits in their alphabet.
_PLAIN = re.compile(r"[a-z0-9./ -]*")
_PLAIN_SHAPE = re.compile(f"{_LOWER_CASE_TOKEN}|{_SLACK_HOOK}|--|password|identified by")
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
    if _PLAIN.fullmatch(text) and not _PLAIN_SHAPE.search(text):
        return text
    for shape, replacement in _SHAPES:
        text = shape.sub(replacement, text)
    return _hide_assignments(text)


def _hide_assignments(text: str) -> str:
    if "=" not in text and ":" not in text:
        return text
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
