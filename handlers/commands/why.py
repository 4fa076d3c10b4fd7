"""`/argo why`: the diagnosis of one app."""

from diagnostics.engine import explain
from handlers.commands.app_command import app_command
from handlers.language.cues import Cues

_CUES = Cues(
    sure="""
        ^ why, root cause, rca, diagnose|diagnosis|troubleshoot|triage|postmortem, how come, reason for|why|of|behind
        is|are|did|has|have my|the|our changes|fix|commit|commits|pr|release ... live|out|deployed|land
        is|are|did|has|have my|the|our changes|fix|commit|commits|pr|release ... landed|applied|through|up
        me|know|explain|understand|out|idea|clue|wondering|wonder why
    """,
    likely="""
        what is|went|has|was ... wrong
        what is up|happening|going_on|the_matter|the_problem|the_issue|the_deal with|to|on
        what broke|caused|killed, what is causing|blocking|holding|stopping|breaking|killing, what happened
        is|are IT|we ... fixed|resolved|recovered|healthy|better|back|ok|good|up
        did ... work|help|fix|succeed|go_through
        check again, recheck, re check, did ... finish|complete|land|recover, how bad, should i|we wait|worry
    """,
    symptoms="""
        wrong|broken|broke|down|stuck|degraded|unhealthy|red|dead|dying|sad|unhappy|busted|borked|hosed|flapping|pending
        fail~|failure~|crash~|crashloop~|crashloopbackoff|imagepullbackoff|oom|oomkilled|error~|problem~|issue~|outage
        hang~|progressing|slow|timeout~|unavailable|500s|502s|503s|5xx, on fire, acting up, timing out, keeps restarting
        not work~|deploy~|start~|sync~|come|coming|load~|respond~|roll~|ready|healthy|fixed|help~|up, still, same thing
        healthy|fixed|resolved|recovered|alive|working|impact|affected|explain|investigate|debug|happening|eta, going on
    """,
)

COMMAND = app_command(
    word="why",
    help="the cause, and what to do",
    manual=(
        "The root cause, whether to wait or step in, and the [fixes](fixes.md) that help. "
        "The change to make and the evidence go in a thread. A healthy answer says what is live, and what was checked"
    ),
    plan=explain,
    cues=_CUES,
)
