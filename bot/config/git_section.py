"""The schema of one entry of the config file's `git` list. No message quotes a value: it may be a token."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from bot.config import environment
from diagnostics.errors import InputError
from diagnostics.model.git import GitPrefix, HostKind
from diagnostics.redaction.text import redact
from diagnostics.text.git_addresses import repository_key


def web_address(text: str) -> str:
    if re.match(r"(?i)https?://[^/]*@", text):
        raise ValueError("it holds a login. Take that out, and name the token's variable in `token_variable`")
    try:
        environment.url("url", text)
    except InputError:
        raise ValueError("it takes an `https://` or `http://` address") from None
    return text


def _prefix(text: str) -> str:
    if re.match(r"(?i)ssh://|[\w.-]+@[\w.-]+:", text):
        raise ValueError("I read Git over HTTPS. Write it as `https://host/path/`, which covers SSH addresses too")
    if "*" in text:
        raise ValueError("it is a prefix, and needs no `*`")
    if not repository_key(web_address(text)):
        raise ValueError("it takes a repository's address or its beginning, as in `https://github.com/example/`")
    return text


def _variable(text: str) -> str:
    # A token is often a legal name too, but mixes cases, or lower case and digits.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_]{1,30}", text) or redact(text) != text:
        raise ValueError("it takes the name of an environment variable, such as GIT_TOKEN, with no `$`, not its value")
    return text


def _username(text: str) -> str:
    if not re.fullmatch(r"[^\s:]+", text):
        raise ValueError("it takes a user's name, without a password")
    return text


def _app_id(value: object) -> str:
    if not re.fullmatch(r"[1-9]\d{0,18}|Iv[\w.]{1,30}", str(value), re.ASCII):
        raise ValueError("it takes the App ID or the Client ID from the GitHub App's settings")
    return str(value)


def _kind(value: object) -> object:
    if str(value).lower() not in set(HostKind):
        raise ValueError("it takes `github`, `gitlab`, `gitea` (for Forgejo too), or `plain` for any other host")
    return str(value).lower()


Variable = Annotated[str, AfterValidator(_variable)]


class GitSection(BaseModel):
    """One entry of `git`."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    url: Annotated[str, AfterValidator(_prefix)]
    kind: Annotated[HostKind, BeforeValidator(_kind)] = HostKind.PLAIN
    token_variable: Variable = ""
    pull_requests: bool = False
    username: Annotated[str, AfterValidator(_username)] = ""
    api_url: Annotated[str, AfterValidator(web_address)] = ""
    ca_file: str = ""
    app_id: Annotated[str, BeforeValidator(_app_id)] = ""
    private_key_variable: Variable = ""

    @property
    def prefix(self) -> GitPrefix:
        return GitPrefix(url=self.url, kind=self.kind, pull_requests=self.pull_requests)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.kind is HostKind.PLAIN and (self.pull_requests or self.api_url):
            key = "pull_requests" if self.pull_requests else "api_url"
            raise ValueError(f"`{key}` needs a `kind` of `github`, `gitlab` or `gitea`; a `plain` host is only read")
        if bool(self.app_id) != bool(self.private_key_variable):
            raise ValueError("a GitHub App needs both `app_id` and `private_key_variable`")
        if self.app_id and self.kind is not HostKind.GITHUB:
            raise ValueError("`app_id` needs `kind: github`")
        if self.app_id and self.token_variable:
            raise ValueError("it has both a `token_variable` and an `app_id`. Keep one of them")
        if self.pull_requests and not (self.token_variable or self.app_id):
            raise ValueError("`pull_requests` needs a token. Name its variable in `token_variable`")
        if self.username and not self.token_variable:
            raise ValueError("`username` needs a `token_variable`")
        return self


def each_prefix_once(entries: tuple[GitSection, ...]) -> tuple[GitSection, ...]:
    keys = [repository_key(entry.url) for entry in entries]
    for index, key in enumerate(keys):
        if keys.index(key) != index:
            raise ValueError(f"`git[{index}]` has the same `url` as `git[{keys.index(key)}]`. Keep one of them")
    return entries
