"""The answer to `diff`."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import footer
from bot.render.block_kit.blocks import Block, Message, context, fit, section
from bot.render.block_kit.mrkdwn import escape, plain, preformatted
from diagnostics.reports.diff import DiffReport
from diagnostics.text.words import code, code_list, count, cut, sentences
from diagnostics.views.differences import FieldChange, ObjectDiff
from handlers.commands.question import Question

_SHOWN_IN_CHANNEL = 3
_MOST_NAMES = 50
_ON_ONE_SIDE = {
    "create": ("only in Git", "in Git, but not in the cluster"),
    "prune": ("only in the cluster", "in the cluster, but no longer in Git"),
}
"""By a sync's action: the words for the channel, and those for the thread."""


def render_diff(report: DiffReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    name, shown = plain(report.app.label), report.objects[:_SHOWN_IN_CHANNEL]
    more = f"and {report.total - len(shown):,} more" if shown and report.total > len(shown) else ""
    lines = map(escape, (*map(_gist, shown), more, *report.unseen))
    blocks = [
        section(f"*{name}* · {escape(report.summary)}", *lines),
        *footer(question, report.link, wording.age(report.taken_at, now)),
    ]
    return Message(f"{name}: {escape(report.summary)}", blocks), _details(report) if shown else None


def _gist(item: ObjectDiff) -> str:
    if item.changes:
        return f"• {code(item.ref)}: {code_list((each.short_path for each in item.changes), 1)}"
    return sentences(f"• {code(item.ref)}", f"is {_ON_ONE_SIDE[item.action][0]}" if item.action in _ON_ONE_SIDE else "")


def _details(report: DiffReport) -> Message:
    whole = f"`argocd app diff {plain(report.app.qualified)}` shows them all."
    changed = [item for item in report.objects if item.changes]
    changes = [change for item in changed for change in item.changes]
    legend = sentences(
        "`-` is the cluster, `+` is Git." if any(each.live != each.desired for each in changes) else "",
        f"Values that could be secret are hidden: {whole}" if any(each.hidden for each in changes) else "",
    )
    rows = _whole_objects([item for item in report.objects if not item.changes])
    rows += [_object_diff(item, report.taken_at) for item in changed]
    blocks = fit([[row] for row in rows], "object", whole, total=len(rows) + report.total - len(report.objects))
    return Message(f"Diff of {plain(report.app.label)}", [*([context(legend)] if legend else []), *blocks])


def _whole_objects(items: Sequence[ObjectDiff]) -> list[Block]:
    """One sentence for all those of which the same is true."""
    blocks = []
    for action in dict.fromkeys(item.action for item in items):
        refs = [item.ref for item in items if item.action == action]
        state = _ON_ONE_SIDE[action][1] if action in _ON_ONE_SIDE else "different in a way that I cannot show"
        blocks.append(section(escape(f"{code_list(refs, _MOST_NAMES)} {'is' if len(refs) == 1 else 'are'} {state}.")))
    return blocks


def _object_diff(item: ObjectDiff, now: datetime) -> Block:
    origins = [_origin(change, now) for change in item.changes]
    shared = origins[0] if len(set(origins)) == 1 else ""
    lines = []
    for change, origin in zip(item.changes, origins, strict=True):
        if change.live == change.desired:
            lines.append(f"{change.short_path}: differs in a hidden value")
        else:
            lines.append(change.short_path)
            for sign, value in (("-", change.live), ("+", change.desired)):
                lines += [f"{sign} {line}" for line in cut(value, 600).split("\n")] if value is not None else []
        lines += [f"  {origin.replace('`', '')}"] if origin and not shared else []
    omitted = f"and {count(item.omitted, 'more field')}" if item.omitted else ""
    return section(escape(sentences(code(item.ref), shared)), preformatted("\n".join(lines), 2000), omitted)


def _origin(change: FieldChange, now: datetime) -> str:
    """That Argo CD wrote the live value goes without saying."""
    writer = change.writer if change.live is not None else None
    written = f"live value by {writer.described(now)}" if writer and not writer.is_argo_cd else ""
    remarks = "; ".join(filter(None, ("changed in Git" if change.changed_in_git else "", written)))
    return f"({remarks})" if remarks else ""
