"""`/argo diff`: how the cluster differs from Git."""

from diagnostics.reports.diff import report_diff
from handlers.commands.app_command import app_command
from handlers.language.cues import Cues

_CUES = Cues(
    sure="""
        what|which|where ... differ~|different|drift~|out_of_sync|outofsync
        what|which|where ... unsynced|not_synced|not_in_sync|mismatch~|not_match, which fields
        match~|same_as|differ~|different|compare~|against|versus|in_sync ... git|repo|desired|manifests|manifest|github
        git|desired|repo versus|and|to|with|against the? live|cluster|actual|running
        live|cluster|actual versus|and|against
        anyone|someone|something|anything|who? edit~|change~|touch~|modify~ ... by_hand|manually
        anyone|someone|something|anything|who? edit~|change~|touch~|modify~ ... in_the_cluster|directly|outside
        anyone|someone|something|anything|who? patch~|scale~|tweak~|mess~ ... by_hand|manually
        anyone|someone|something|anything|who? patch~|scale~|tweak~|mess~ ... in_the_cluster|directly|outside
        manually|hand edit~|change~|modify~|patch~
        manual edit~|change~, kubectl edit~, pending|unapplied|unsynced change~, not applied, what would|will change
        what ... sync would|will change|apply, what would|will ... sync change|apply
        difference~ between & git|repo|cluster|live, show|what|which & drift~
    """,
    likely="diffs|drift~|difference~|differ~|different|delta|compare|comparison|diverge~|mismatch|discrepancy",
    faint="""
        deviate~|kubectl|manually|by_hand|manifests|yaml|gitops, git|repo & live|cluster|running|deployed|actual
        out of sync, outofsync, what is off, match|matches|matching, in|from|with git|the_repo, desired|live state
        in sync
    """,
)

COMMAND = app_command(
    word="diff",
    help="how it differs from Git",
    manual=(
        "Why it is OutOfSync: the fields in which the cluster differs from Git, who wrote each live value, "
        "and whether Git has changed it"
    ),
    plan=report_diff,
    cues=_CUES,
)
