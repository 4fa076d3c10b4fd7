"""The config that is in force, and objects that follow it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from bot.config.schema import Config

T = TypeVar("T")


class ConfigInForce:
    """Holds the config, with its names resolved. One assignment to `config` changes all that follows it."""

    def __init__(self, config: Config) -> None:
        self.config = config

    def follow(self, build: Callable[[Config], T]) -> T:
        """A proxy for what `build` makes of the config in force. Each call of a method sees one config throughout."""
        return cast(T, _Follower(self, build))


class _Follower:
    def __init__(self, source: ConfigInForce, build: Callable[[Config], Any]) -> None:
        self._source = source
        self._build = build
        self._built: tuple[Config | None, Any] = None, None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current(), name)

    def __bool__(self) -> bool:
        return bool(self._current())

    def _current(self) -> Any:
        config, (built_from, built) = self._source.config, self._built
        if built_from is not config:
            built = self._build(config)
            self._built = config, built
        return built
