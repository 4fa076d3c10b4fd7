"""Which function fetches each topic that is read through Git. All that they return is redacted."""

from diagnostics.model.snapshot import Read, Topic
from diagnostics.sources.common.fetchers import Fetchers
from diagnostics.sources.tracing.blame.breaking_commit import read_breaking_commit
from diagnostics.sources.tracing.blame.field_origins import read_origins
from diagnostics.sources.tracing.blame.guilty_commit import read_guilty_commit
from diagnostics.sources.tracing.blame.pull_request_of_commit import read_pull_request
from diagnostics.sources.tracing.blame.settings.reads import read_deployed_setting, read_faulty_setting
from diagnostics.sources.tracing.candidates.branch_points import read_branch_points
from diagnostics.sources.tracing.candidates.changed_lines import read_changed_lines
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.edits.placing.patch_places import patch_places
from diagnostics.sources.tracing.edits.planning import edit_preview
from diagnostics.sources.tracing.edits.shared_files import sharing_apps
from diagnostics.sources.tracing.history.ancestry import read_ancestry
from diagnostics.sources.tracing.history.app_commits import read_app_commits
from diagnostics.sources.tracing.history.generated_spec import read_generated_spec

GIT_FETCHERS: Fetchers[TracedApp, [Read]] = Fetchers()
GIT_FETCHERS.register(Topic.GUILTY_COMMIT)(read_guilty_commit)
GIT_FETCHERS.register(Topic.BREAKING_COMMIT)(read_breaking_commit)
GIT_FETCHERS.register(Topic.APP_COMMITS)(read_app_commits)
GIT_FETCHERS.register(Topic.ANCESTRY)(read_ancestry)
GIT_FETCHERS.register(Topic.GENERATED_SPEC)(read_generated_spec)
GIT_FETCHERS.register(Topic.ORIGIN)(read_origins)
GIT_FETCHERS.register(Topic.BRANCH_POINTS)(read_branch_points)
GIT_FETCHERS.register(Topic.CHANGED_LINES)(read_changed_lines)
GIT_FETCHERS.register(Topic.DEPLOYED_SETTING)(read_deployed_setting)
GIT_FETCHERS.register(Topic.FAULTY_SETTING)(read_faulty_setting)
GIT_FETCHERS.register(Topic.PULL_REQUEST_OF_COMMIT)(read_pull_request)
GIT_FETCHERS.register(Topic.PATCH_PLACES)(patch_places)
GIT_FETCHERS.register(Topic.REVERT)(edit_preview)
GIT_FETCHERS.register(Topic.PATCH)(edit_preview)
GIT_FETCHERS.register(Topic.SHARED_FILES)(sharing_apps)
