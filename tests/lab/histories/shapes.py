"""Merges, squashes, rewritten and cut histories, and long ranges."""

from tests.lab.histories.files import PROD, TAG_TYPO, helm_app
from tests.lab.histories.history import bystander, edit, guilty, history, truth
from tests.lab.monorepo import BYSTANDERS


@history
def commit_on_a_branch_that_another_team_merged(repo):
    (app := helm_app(repo)).start()
    repo.git("checkout", "-qb", "release")
    bystander(repo, (PROD, "MODE: live", "MODE: real"))
    commit = guilty(repo, (PROD, *TAG_TYPO))
    bystander(repo, (PROD, "MODE: real", "MODE: fast"))
    repo.git("checkout", "-q", "main")
    bystander(repo, (PROD, "# Production.", "# Production!\n#"))
    repo.git("merge", "-q", "--no-ff", "-m", "Merge the release", "release", author=BYSTANDERS[2])
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")


@history
def squashed_branch(repo):
    (app := helm_app(repo)).start()
    repo.git("checkout", "-qb", "release")
    guilty(repo, (PROD, *TAG_TYPO))
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--squash", "release")
    commit = repo.commit({}, "Release 1.4.1 (#12)")
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")


@history
def force_push_over_the_last_good_revision(repo):
    app = helm_app(repo)
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    app.start()
    repo.git("reset", "-q", "--hard", "HEAD~")
    commit = guilty(repo, (PROD, *TAG_TYPO))
    bystander(repo, (PROD, "cpu: 10m", "cpu: 30m"))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")


@history
def bad_tag_that_was_reverted_and_set_again(repo):
    (app := helm_app(repo)).start()
    bystander(repo, (PROD, *TAG_TYPO))
    bystander(repo, (PROD, *TAG_TYPO[::-1]))
    commit = guilty(repo, (PROD, *TAG_TYPO))
    bystander(repo, (PROD, '"1.4.l"', "'1.4.l'"))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")


@history
def commits_in_the_range_that_do_not_render(repo):
    (app := helm_app(repo)).start()
    bystander(repo, (PROD, "MODE: live", "MODE: [live"))
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    bystander(repo, (PROD, "MODE: [live", "MODE: live"))
    commit = guilty(repo, (PROD, *TAG_TYPO))
    bystander(repo, (PROD, "MODE: live", "MODE: {live"))
    bystander(repo, (PROD, "MODE: {live", "MODE: real"))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")


@history
def forty_commits_to_the_same_file(repo):
    (app := helm_app(repo)).start()
    for cpu in range(10, 50):
        bystander(repo, (PROD, f"cpu: {cpu}m", f"cpu: {cpu + 1}m"))
        if cpu == 22:
            commit = edit(repo, (PROD, *TAG_TYPO))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")


@history
def fault_that_came_two_deploys_ago(repo):
    (app := helm_app(repo)).start()
    commit = guilty(repo, (PROD, *TAG_TYPO))
    app.until_a_pod_fails()
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")
