"""The check of a sync, in its preview."""

from bot.render import wording
from bot.render.block_kit.mrkdwn import escape
from diagnostics.model.check import Outlook
from diagnostics.reports.sync_check import SyncCheck
from diagnostics.text.words import count, sentences

_MOST_FAULTS = 3
_MOST_GAPS = 3


def check_headline(check: SyncCheck) -> str:
    if check.outlook is Outlook.NO_FAULT_FOUND:
        return "The check found no fault."
    if check.outlook is Outlook.COULD_NOT_CHECK:
        return "This sync could not be checked."
    return f"The check says that this sync {wording.OUTLOOKS[check.outlook][1]}."


def check_lines(check: SyncCheck) -> list[str]:
    faults = [
        sentences("•", "" if each.outlook is check.outlook else "May fail:", each.summary, each.advice)
        for each in check.faults
    ]
    more, gaps = len(faults) - _MOST_FAULTS, len(check.not_checked) - _MOST_GAPS
    not_checked = sentences(*check.not_checked[:_MOST_GAPS], f"And {count(gaps, 'other thing')}." if gaps > 0 else "")
    lines = [
        sentences(wording.OUTLOOKS[check.outlook][0], f"*{check_headline(check)}*", check.reason),
        *faults[:_MOST_FAULTS],
        f"• And {count(more, 'other finding')}, which `/argo check APP REVISION` lists." if more > 0 else "",
        f"{wording.NOT_CHECKED}: {not_checked}" if not_checked and check.outlook is not Outlook.WILL_FAIL else "",
    ]
    return [escape(line) for line in lines if line]
