"""The config file while the bot runs: whether it has changed, and which changes must wait for a restart."""

from typing import Self

from bot.config import environment
from bot.config.loader import parse_config, read_config_text
from bot.config.schema import AnswersSection, Config
from bot.config.truncation import marks_its_end, may_have_lost_a_limit
from diagnostics.errors import InputError
from diagnostics.text.words import code

NEEDS_A_RESTART = {
    "answers": tuple(AnswersSection.model_fields),
    "fixes": ("takeover_after",),
    "watch": ("enabled", "interval", "list_every"),
}
"""And all of `git`. Clients, caches, leases and timers are built from these. The chart's checksum covers the same."""


class ConfigFile:
    """A file that is read by its name each time, so that a swapped symbolic link counts as a change."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._in_force = self._last_seen = ""

    @classmethod
    def named_in(cls, env: environment.Env) -> Self | None:
        name = environment.value(env, "ARGO_WHY_CONFIG")
        return cls(name) if name else None

    def load(self) -> Config:
        """For the start."""
        self._in_force = self._last_seen = read_config_text(self.name)
        return parse_config(self.name, self._in_force)

    def settled_text(self) -> str | None:
        """None unless it is the same as at the last call, since a writer may be half-way. Raises InputError."""
        earlier, self._last_seen = self._last_seen, ""
        self._last_seen = read_config_text(self.name)
        return self._last_seen if self._last_seen == earlier else None

    def is_in_force(self, text: str) -> bool:
        return text == self._in_force

    def parse(self, text: str, running: Config) -> Config:
        """Also refuses what a file that has lost its end would do."""
        config, old = parse_config(self.name, text), self._in_force
        if old.endswith("\n") and old.startswith(text) and not text.endswith("\n"):
            raise InputError(f"{code(self.name)} seems to be cut off.", "If it is whole, end it with a line break.")
        if config.access is None and running.access is not None:
            raise InputError(
                f"{code(self.name)} no longer has `teams`, which would open every app to everyone.",
                "If that is meant, restart me.",
            )
        if not marks_its_end(text):
            remedy = "If it is whole, end it with the line `...`."
            if marks_its_end(old):
                raise InputError(f"{code(self.name)} seems to be cut off: it has lost its last line.", remedy)
            if may_have_lost_a_limit(text, config, parse_config(self.name, old)):
                cause = "may be cut off: its last team lacks labels or projects that limit a team like it."
                raise InputError(f"{code(self.name)} {cause}", remedy)
        return config

    def accept(self, text: str) -> None:
        self._in_force = text


def without_restart(new: Config, running: Config) -> tuple[Config, list[str]]:
    """The new config with the running values of the settings that need a restart, and those that differ."""
    kept: dict[str, object] = {"git": running.git}
    waiting = ["git"] * (new.model_dump(include={"git"}) != running.model_dump(include={"git"}))
    for name, keys in NEEDS_A_RESTART.items():
        section, values = getattr(new, name), {key: getattr(getattr(running, name), key) for key in keys}
        kept[name] = section.model_copy(update=values)
        waiting += [f"{name}.{key}" for key, value in values.items() if getattr(section, key) != value]
    return new.model_copy(update=kept), waiting
