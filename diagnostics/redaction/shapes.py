"""The patterns that recognize a secret by its format, or by the words around it."""

import re
from collections.abc import Callable
from itertools import groupby

from diagnostics.redaction.assignments import VALUE, hidden_like
from diagnostics.redaction.clues import ERROR_WORD, is_no_value
from diagnostics.redaction.names import HIDDEN, names_a_secret

PASSWORD_FLAGS = {
    **dict.fromkeys(("mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump", "sshpass"), "-p"),
    **dict.fromkeys(("docker login", "podman login", "registry login"), "-p"),
    **dict.fromkeys(("mongo", "mongosh", "mongodump", "mongorestore", "cqlsh"), "-p"),
    **dict.fromkeys(("redis-cli", "valkey-cli"), "-a"),
    **dict.fromkeys(("ldapsearch", "ldapadd", "ldapmodify"), "-w"),
    **dict.fromkeys(("sqlcmd", "mosquitto_pub", "mosquitto_sub"), "-P"),
}
"""By program. To most others, the same letter means a port or the like."""
_NO_SPACE = ("mysql", "mariadb")
"""To these, the word after a lone `-p` is the database."""
_SETTING_WORDS = r"pass(?:word|wd|phrase)?|pwd|(?:api|access|secret|private|master|licen[cs]e)[_.-]?key"
_SOME_SECRET = r"""(?:(?i:password|token|api_?key)|AUTH)(?:%3[Dd]|[ \t\\"',|>:-]{1,12}+)|(?:\.key|[a-z]Key)="""
_RANDOM = r"(?=\w{0,40}\d)(?=\w{0,40}[a-z])(?=\w{0,40}[A-Z])[A-Za-z0-9][\w+/=-]{9,}"
_LABELLED = r"""\b(?:name|key|property)[:=] ?\\?["']?[\w.-]{1,100}+"""
_LABEL = re.compile(r"""\w+[:=] ?\\?["']?([\w.-]+)""")


class _Shape:
    def __init__(self, clues: str, pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> None:
        """Every match holds one of the `|`-separated clues, in either case. Most of a large app's texts hold none."""
        self.clues = clues.split("|")
        self.pattern = re.compile(pattern)
        self.replacement = replacement


def _unless_a_clue(found: re.Match[str]) -> str:
    """For a pattern whose first group leads up to the value, which is its second."""
    value = found[2].strip("\"'\\")
    if is_no_value(value) or ERROR_WORD.fullmatch(value):
        return found[0]
    return found[1] + hidden_like(found[2]) + found.string[found.end(2) : found.end()]


def _if_named_secret(found: re.Match[str]) -> str:
    return _unless_a_clue(found) if names_a_secret(found[1].rpartition("<")[2].strip(" \t>")) else found[0]


def _if_labelled_secret(found: re.Match[str]) -> str:
    label = _LABEL.match(found[1])
    return _unless_a_clue(found) if label and names_a_secret(label[1]) else found[0]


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
        "//|\\/",
        r"(:\\?/\\?/)(?:[^\s/:\"',]{0,200}+:(?!\d{1,5}(?:\\?/|[?,\"']))(?:(?!\",|://)\S){1,2000}"
        r"|(?!git@)[^\s/\"',?]{1,2000})@(?!sha256:)",
        rf"\1{HIDDEN}@",
    ),
    # The same without a scheme. Only a port, a path or a random look tells it from `user:bob@example.com`.
    _Shape(
        "@",
        r"(?<![\w.:/-])(?!mailto:)([\w.-]{1,64}+:)(?:[^\s\"'/,]{1,200}@(?!sha\d)(?=[\w.-]{1,253}+(?::\d|/))"
        r"|(?=[^\s@]{0,60}\d)(?=[^\s@]{0,60}[A-Z])[^\s\"'/,@]{6,200}+@(?!sha\d))",
        rf"\1{HIDDEN}@",
    ),
    _Shape(
        "oracle:|sqlplus|expdp|impdp",
        r"(?i)((?:oracle:\w{1,8}:|\b(?:sqlplus|expdp|impdp) (?:-\w ){0,3})[\w$#\"]{1,128}/)\S{1,200}@",
        rf"\1{HIDDEN}@",
    ),
    _Shape("@", r":[^\s:]{1,200}@(tcp|unix)\(", rf":{HIDDEN}@\1("),
    _Shape(
        "authorization",
        r"(?i)(authorization\\?[\"']?[:=] ?\[?\\?[\"']?)(?:\w+ )?(?=\S*[\d=])[\w.~+/=-]{8,}",
        rf"\1{HIDDEN}",
    ),
    _Shape("bearer|basic", r"\b(Bearer|Basic) (?![A-Z]?[a-z]+\b)[\w.~+/=-]{8,}", rf"\1 {HIDDEN}"),
    _Shape("eyj", r"\beyJ[\w-]{8,}\.[\w-]+(?:\.[\w-]*)?", HIDDEN),
    _Shape(
        "xox|xapp|gl|sk-|hvs.",
        r"\b(?:xox[a-z]|xapp|glpat|gldt|glrt)-[\w-]{8,}|\bsk-[\w-]{20,}|\bhvs\.[\w-]{20,}",
        HIDDEN,
    ),
    _Shape(
        "_",
        r"\b(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test|npm|dckr_pat|whsec|shpat|hf|glsa|do[op]_v1)_[\w-]{16,}",
        HIDDEN,
    ),
    _Shape("akia|asia|aiza", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}", HIDDEN),
    _Shape("hooks.", r"(hooks\.slack\.com/)[\w/-]+", rf"\1{HIDDEN}"),
    _Shape(
        "webhook",
        r"(discord(?:app)?\.com/api/webhooks/|\.office\.com/webhook\w{0,2}/)[\w/@-]+",
        rf"\1{HIDDEN}",
    ),
    _Shape("bot", r"(\bbot\d{5,12}:)[\w-]{20,}", rf"\1{HIDDEN}"),
    _Shape(
        "sg.|ya29.|age-secret|pypi-",
        r"\b(?:SG\.[\w-]{16,}\.|ya29\.|AGE-SECRET-KEY-|pypi-AgE)[\w-]{16,}",
        HIDDEN,
    ),
    _Shape("?|&", r"(?i)([?&](?:key|code|[\w-]{0,20}signature)=)[^\s&\"']+", rf"\1{HIDDEN}"),
    # YAML's errors quote a value without its name, such as an unquoted password that begins with `*` or `!!`.
    _Shape("anchor", r"(\bunknown anchor ')[^'\s]++", rf"\1{HIDDEN}"),
    _Shape("!!", r"(\bcannot (?:decode|construct) !!\w++ `)[^`]++", rf"\1{HIDDEN}"),
    _Shape("map key", r"(\bunsupported map key of type: [^\n]{0,200}?, value: )[^\n]++", rf"\1{HIDDEN}"),
    # For one bad literal of a generator, Kustomize quotes them all.
    _Shape(
        "literal source",
        r"(?s)(\bliteral sources \[).{0,20000}?(\]: invalid literal source ).{0,20000}?(, expected key=value)",
        rf"\1{HIDDEN}\2{HIDDEN}\3",
    ),
    # The same, cut short.
    _Shape("literal source", r"(\bliteral sources \[)(?![^\n]*, expected key=value)[^\n]*+", rf"\1{HIDDEN}]"),
    _Shape("--set", r"(--set(?:-\w+)?[ =][^\s=]{1,200}=)[^\s`]+", rf"\1{HIDDEN}"),
    _Shape(
        "pass|pw|secret|token|credential|key",
        rf"(?i)((?<![\w-])--?[\w.-]{{0,40}}?(?:{_SETTING_WORDS}|secret|token|credentials?)[ \t]++)(?!-)({VALUE})",
        _unless_a_clue,
    ),
    *(
        _Shape(
            program,
            rf"(\b{program}\b[^\n|;&]{{0,300}}? {flag}{'' if program.startswith(_NO_SPACE) else ' ?'})({VALUE})",
            _unless_a_clue,
        )
        for program, flag in PASSWORD_FLAGS.items()
    ),
    # A line of redis.conf, .netrc or the like, where only a space follows the name.
    _Shape(
        "requirepass|masterauth|bindpw|auth-pass|login ",
        rf"(?i)(\b(?:requirepass|masterauth|bindpw|auth-pass \S{{1,100}}|login \S{{1,100}} password)[ \t]++)({VALUE})",
        _unless_a_clue,
    ),
    _Shape(
        "pass|pwd|secret|token|key",
        rf"(?im)^([ \t]*+(?:ENV )?[\w.-]{{0,60}}?(?:{_SETTING_WORDS}|[_.-]secret|[_.-]token)[ \t]++)"
        r"""("[^"\n]*+"|'[^'\n]*+'|[A-Za-z]*+[\d_!$%@#+]\S*+);?[ \t]*+$""",
        _unless_a_clue,
    ),
    # A name and its value as two fields, in Go's, XML's or Spring's notation.
    _Shape(
        "value",
        rf"(?i)({_LABELLED}\\?[\"']?,?\s{{1,80}}+value[:=] ?)({VALUE})",
        _if_labelled_secret,
    ),
    _Shape("-u", r"((?:\s-u |--user[ =])[^\s:]{1,100}:)\S+", rf"\1{HIDDEN}"),
    _Shape(
        "password|identified",
        r"""(?i)(\b(?:password|identified by) (?:is )?)('[^'\n]*'|"[^"\n,][^"\n]*"|(?=[^\s"]*\d)[^\s"]{6,})""",
        _unless_a_clue,
    ),
    # Whatever stands between them, as in a table, a tuple or a sentence.
    _Shape("pass|token|auth|key", rf"({_SOME_SECRET})({_RANDOM})", _unless_a_clue),
    _Shape(":aa", r"(\b\d{8,12}:)AA[\w-]{30,}", rf"\1{HIDDEN}"),
    _Shape("</", r"(<[\w.:-]{1,80}+>)([^<]++)</", _if_named_secret),
    _Shape("<", r"(?i)(<(?:password|secret|token)>)([^<]+)", _unless_a_clue),
]
_SHAPES_BY_CLUE = [(clue, shape) for shape in _SHAPES for clue in shape.clues]
_WITHOUT_A_CLUE = [("", shape) for shape in _SHAPES if "" in shape.clues]
_ANY_CLUE = re.compile(
    "|".join(
        f"{re.escape(first)}(?:{'|'.join(re.escape(clue[1:]) for clue in clues)})"
        for first, clues in groupby(sorted({clue for clue, _ in _SHAPES_BY_CLUE if clue}), key=lambda clue: clue[0])
    )
)
"""Grouped by their first character, which makes one search quicker than a look for each."""


def hide_shapes(text: str, lower: str) -> str:
    """`lower` is the text in lower case."""
    candidates = _SHAPES_BY_CLUE if _ANY_CLUE.search(lower) else _WITHOUT_A_CLUE
    for shape in dict.fromkeys([shape for clue, shape in candidates if clue in lower]):
        text = shape.pattern.sub(shape.replacement, text)
    return text
