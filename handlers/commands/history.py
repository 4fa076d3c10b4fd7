"""`/argo history`: an app's recent deploys."""

from diagnostics.reports.history import report_history
from handlers.commands.app_command import app_command
from handlers.language.cues import Cues

_CUES = Cues(
    sure="""
        who ... deploy~|push~|ship~|release~|merge~|commit~|change~
        who ... touch~|upgrade~|broke|bump~|update~|rolled_out|did_this
        what ... changed, what ... deployed|shipped|released|merged|pushed|went_out|went_in|landed|rolled_out
        when ... deploy~|release~|ship~|change~|update~|synced|sync|go_out|rolled_out|push~
        whose commit|change|deploy|pr|release|fault, last time ... deploy~|release~|change~|synced|update~
        how often|many ... deploy~|release~
        deploy|deployment|release|sync|rollout|change|commit|git|version|revision history|log|timeline|list
        last|latest|recent|previous|past|earlier ... deploys|deployments|releases|commits
        last|latest|recent|previous|past|earlier ... changes|versions|revisions|rollouts|syncs
        been updated|deployed|released|changed|upgraded|bumped
        ^ was|did APP|it|this get? updated|deployed|changed|upgraded|change
        anyone|someone|somebody|anybody|anything|something ... deploy~|push~|ship~|release~|change|changed|merge~
        anyone|someone|somebody|anybody|anything|something ... upgrade~|update~|bump~|touch~|go_out|went_out|land~
        any|many ... deploys|deployments|releases|changes|commits
        which|what commit|commits|pr|change|changes|version|versions
        happened|went & deploys|releases|commits, was|were there a|any? deploy~|release~
        what was|is the last|latest|previous deploy|deployment|release|change|commit
    """,
    likely="""
        changelog|timeline|deploys|releases|commits|changes|revisions|blame|hist, what is new
        did we deploy|ship|release|change|push, deployed|changed|released|updated recently|today|lately|yesterday
    """,
    faint="""
        what|which|show|list|see & last|latest|previous|recent APP? deploy|deployment|release|commit|version|change
        ^ last|latest|previous|recent APP? deploy|deployment|release|commit|version|change, deployments|versions
        when|who|recently|lately & deployed|released|shipped|pushed|merged|upgraded|bumped|went_live|go_live|published
        ^ who did|was|made|owns, author|culprit_commit, new version|release|image|code & was|did|any
    """,
)

COMMAND = app_command(
    word="history",
    help="its last deploys",
    manual="The [last ten deploys](#history), with their versions and health. With Git, the commits to its files",
    plan=report_history,
    cues=_CUES,
)
