"""What a person typed, as a question."""

from enum import StrEnum

from diagnostics.errors import InputError
from diagnostics.model import Model
from diagnostics.words import code, nearest
from handlers.app_names import unwrap

_FILLERS = frozenset(
    {"is", "isn't", "does", "did", "has", "the", "my", "our", "app", "application", "of", "for", "on", "about"}
    | {"stuck", "failing", "failed", "fail", "broken", "down", "degraded", "progressing", "unhealthy", "red"}
    | {"not", "still", "so", "slow", "healthy", "syncing", "synced", "deploying", "please"}
)


class Verb(StrEnum):
    WHY = "why"
    STATUS = "status"
    DIFF = "diff"
    HISTORY = "history"
    HELP = "help"
    FIX = "fix"
    AUDIT = "audit"


class Question(Model):
    verb: Verb
    subject: str = ""

    def __str__(self) -> str:
        """Words that parse to this question again."""
        return f"{self.verb} {self.subject}".strip()


def parse(text: str) -> Question:
    words = [word for word in map(unwrap, text.split()) if word]
    if not words or words[0].lower().lstrip("-") in ("help", "h"):
        return Question(verb=Verb.HELP)
    first, rest = words[0].lower(), words[1:]
    if first not in tuple(Verb):
        near = nearest(first, map(str, Verb))
        if not rest:
            # Alone, `audio` or `fox` is more likely an app than a slip.
            misspelt = near and near[0] not in (Verb.FIX, Verb.AUDIT) and abs(len(near[0]) - len(first)) <= 1
            if not misspelt:
                return Question(verb=Verb.WHY, subject=words[0])
        hint = (
            f"Did you mean `{near[0]}`?"
            if near
            else "I know `why`, `status`, `diff`, `history`, `fix`, `audit` and `help`."
        )
        raise InputError(f"I have no command {code(first, 40)}.", hint)
    verb = Verb(first)
    # An app may well be called "app", so fillers go only where there is a choice.
    names = [word for word in rest if word.lower() not in _FILLERS] if len(rest) > 1 else rest
    if len(names) > 1:
        raise InputError(f"I take one name at a time, and got {len(names)}.", f"Try {code(f'{verb} {names[0]}', 80)}.")
    if not names and verb not in (Verb.STATUS, Verb.AUDIT):
        raise InputError("Which app?", f"Put its name after `{verb}`. `status` lists the apps that are in trouble.")
    return Question(verb=verb, subject="".join(names))
