"""What has become of a fix's pull request since it was opened, as Redis holds it."""

from enum import StrEnum

from pydantic import AwareDatetime

from diagnostics.model.base import Model


class NewsKind(StrEnum):
    """What the thread is told. Each is told once."""

    MERGED = "merged"
    NOT_PICKED_UP = "not-picked-up"
    NEEDS_PARENT_SYNC = "needs-parent-sync"
    NEEDS_SYNC = "needs-sync"
    NEEDS_RESUME = "needs-resume"
    BLOCKED = "blocked"
    HEALTHY = "healthy"
    NOT_FIXED = "not-fixed"
    CLOSED = "closed"
    GIVEN_UP = "given-up"

    @property
    def is_last(self) -> bool:
        return self in (NewsKind.HEALTHY, NewsKind.NOT_FIXED, NewsKind.CLOSED, NewsKind.GIVEN_UP)

    @property
    def brings_a_diagnosis(self) -> bool:
        """Its buttons do what is left to do."""
        return self is NewsKind.NOT_FIXED or not (self.is_last or self in (NewsKind.MERGED, NewsKind.NEEDS_PARENT_SYNC))


class News(Model):
    """One thing to tell the thread."""

    kind: NewsKind
    text: str
    told: bool = False


class Following(Model):
    """The state of the job that follows a pull request."""

    since: AwareDatetime
    """When `state` began. The gaps between checks grow from there."""
    state: str = "open"
    open_at: AwareDatetime
    """When it was last seen open."""
    settings: str = ""
    """A digest of the Application's settings at that time."""
    merged_at: AwareDatetime | None = None
    """When it was first seen merged."""
    news: tuple[News, ...] = ()
    check_at: AwareDatetime | None = None

    @property
    def is_over(self) -> bool:
        return any(each.kind.is_last for each in self.news)
