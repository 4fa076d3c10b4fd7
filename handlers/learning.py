"""What the bot remembers of an app between questions: which of its deploys were healthy."""

from datetime import timedelta

from pydantic import ValidationError

from diagnostics.instance import OpenApp
from diagnostics.snapshot import History
from diagnostics.views.application import Application
from handlers.store import Store

_KEPT_FOR = timedelta(days=90)
_MOST_DEPLOYS = 10


class Learning:
    def __init__(self, store: Store) -> None:
        self._store = store

    def history(self, app: OpenApp) -> History | None:
        stored = self._store.get(_key(app))
        try:
            return History.model_validate_json(stored) if stored else None
        except ValidationError:
            return None

    def note(self, opened: OpenApp, *, healthy: bool) -> None:
        """About its last deploy. A fault takes back an earlier good word: a crash can be slow to come."""
        app = Application(opened.application)
        if not app.deploys or app.busy or app.operation.failed or healthy != (app.health == "Healthy"):
            return
        deploy, known = app.deploys[-1].number("id"), self.history(opened) or History()
        others = [each for each in known.healthy_deploys if each != deploy]
        deploys = (*others, *[deploy] * healthy)[-_MOST_DEPLOYS:]
        if healthy or deploys != known.healthy_deploys:
            learned = known.model_copy(update={"healthy_deploys": deploys})
            self._store.put(_key(opened), learned.model_dump_json().encode(), _KEPT_FOR.total_seconds())


def _key(app: OpenApp) -> str:
    """A deploy's id means nothing to a new app of the same name."""
    return f"learned:{app.id.instance}:{Application(app.application).uid}"
