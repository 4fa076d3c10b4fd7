"""Checks a sync when its button is pressed, so that no diagnosis has to."""

import logging
from dataclasses import dataclass

from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError
from diagnostics.fixes.plan import FixPlan
from diagnostics.reports.sync_check import SyncCheck, check_sync, checked_sync, unchecked
from diagnostics.sources.instance import Instance
from diagnostics.views.facts import Facts
from handlers.apps.reader import AppReader
from handlers.concurrency.second_steps import AnswerStep
from handlers.teams import Projects

_SECONDS = 15
"""Someone waits for a button meanwhile. A hung admission webhook is given up after 10 s by default."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SyncChecks:
    """Runs the check of a sync's plan. Whatever goes wrong, it only says that it could not check."""

    instance: Instance
    reader: AppReader

    def __call__(self, plan: FixPlan, visible: Projects) -> SyncCheck | None:
        """None for a fix that is not checked. It names no app beyond `visible`."""
        if (sync := checked_sync(plan)) is None:
            return None

        def check(facts: Facts) -> SyncCheck:
            return check_sync(facts, sync)

        # Snapshots are shared by their plan's name, and a selection changes no read.
        check.__name__ = f"{check_sync.__name__}{sync.revisions!r}"
        deadline = Deadline(_SECONDS)
        try:
            if (app := self.instance.open(plan.app, deadline)) is None:
                return unchecked("The app no longer exists, or I may no longer read it.")
            reading = self.reader.start(app, check, visible, deadline)
            reading.reads.result.result(deadline.remaining)
            return reading.at(AnswerStep.WHOLE)[1]
        except TimeoutError:
            return unchecked(f"It took over {deadline}. `/argo check APP REVISION` waits longer.")
        except ArgoWhyError as error:
            return unchecked(error.cause)
        except Exception:
            log.exception("A sync could not be checked")
            return unchecked("I hit an internal error, and my log has the details.")
