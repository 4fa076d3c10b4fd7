"""A token that the operator has set."""

from dataclasses import dataclass, field

from diagnostics.deadline import Deadline
from diagnostics.sources.common.secret_file import SecretFile


@dataclass(frozen=True)
class StaticToken:
    """`Credentials` from a variable, or from a file that may be rotated."""

    source: str | SecretFile = field(repr=False)
    username: str = "x-access-token"

    @property
    def secrets(self) -> tuple[str, ...]:
        return (self.source,) if isinstance(self.source, str) else self.source.values

    def token(self, address: str, deadline: Deadline) -> str:
        return self.source if isinstance(self.source, str) else self.source.current()
