"""The registry of rules, which are pure functions from facts to causes, in their three phases."""

from collections.abc import Mapping
from types import MappingProxyType

from diagnostics.analysis.catalogue import CAUSE_KINDS, CauseKind
from diagnostics.analysis.phases import Rule, find_causes
from diagnostics.model.diagnosis import Cause
from diagnostics.rules import unexplained
from diagnostics.rules.apply import absent, dispatch, failed_syncs, kept_fields, rendered_wrongly
from diagnostics.rules.argo_cd import (
    ambiguous_objects,
    application_sets,
    children,
    destination,
    dry_runs,
    own_health,
    projects,
    sharing,
    stale_cache,
    waiting,
    windows,
)
from diagnostics.rules.common.logged_errors import Explainer, explained_errors_rule
from diagnostics.rules.common.misplaced import misplaced_objects
from diagnostics.rules.crossplane import chain
from diagnostics.rules.custom import health_checks, owned_pods, resources, rivals
from diagnostics.rules.delete import finalizers, pruning
from diagnostics.rules.drift import drifted_objects, self_heal
from diagnostics.rules.nodes import (
    admission,
    availability,
    evictions,
    gates,
    initialization,
    sandboxes,
    sidecars,
    starts,
)
from diagnostics.rules.order import awaited_jobs, hooks, late_changes, standstills, waves
from diagnostics.rules.pods import (
    config,
    crashes,
    creation,
    images,
    probes,
    refused_pods,
    running_errors,
    scheduling,
    volumes,
)
from diagnostics.rules.setup import (
    api_access,
    architecture,
    capabilities,
    commands,
    credentials,
    damaged_data,
    full_volumes,
    heaps,
    invalid_files,
    mounted_files,
    open_modes,
    ports,
    replaced_passwords,
    roles,
    unwritable_paths,
    variable_values,
    variables,
)
from diagnostics.rules.source import (
    failed_comparisons,
    failures,
    hydration,
    manifests,
    no_workload,
    pushes,
    settings,
)
from diagnostics.rules.traffic import dependencies, tls_secrets, unnamed_addresses, victims, wiring
from diagnostics.rules.unapplied import (
    generate_paths,
    ignored_fields,
    old_settings,
    overrides,
    pins,
    refused_diff,
    skipped,
)
from diagnostics.rules.unapplied.hooks import changed_hooks, misspelt_hooks, skipped_objects
from diagnostics.rules.unapplied.idle_values import idle_values
from diagnostics.rules.unapplied.misspelt_settings import misspelt_settings, unmatched_ignore_rules
from diagnostics.rules.unapplied.old_pods import held_back_pods, moving_tags
from diagnostics.rules.workloads import (
    autoscalers,
    cron_jobs,
    jobs,
    load_balancers,
    old_pods,
    on_delete,
    rollouts,
    running_jobs,
    stateful_sets,
    terminating_pods,
)
from diagnostics.views.facts import Facts


def _causes_of(other_app: Facts) -> tuple[Cause, ...]:
    return find_causes(other_app, RULES)


DETECT: tuple[Rule, ...] = (
    projects.project_conditions,
    destination.unreachable_destination,
    hydration.failed_hydration,
    hydration.awaited_first_hydration,
    failures.source_errors,
    own_health.failing_parts,
    manifests.empty_source,
    manifests.duplicate_resources,
    manifests.unstable_render,
    sharing.shared_objects,
    creation.rejected_pods,
    dispatch.refused_objects,
    absent.no_namespace_given,
    volumes.unbound_claims,
    volumes.unattached_volumes,
    scheduling.unschedulable_pods,
    config.missing_config,
    images.unpullable_images,
    crashes.restarting_containers,
    probes.unready_containers,
    stateful_sets.stuck_stateful_sets,
    hooks.failed_hooks,
    hooks.running_hooks,
    jobs.failed_jobs,
    rollouts.halted_rollouts,
    load_balancers.missing_addresses,
    chain.failing_chains,
    resources.unready_resources,
    health_checks.broken_checks,
    application_sets.failing_sets,
    children.child_apps_rule(_causes_of),
    pruning.unconfirmed_deletions,
    finalizers.stuck_deletions,
    self_heal.reverted_edit,
    autoscalers.autoscalers_without_metrics,
    rivals.contested_targets,
    resources.silent_resources,
    evictions.evicted_pods,
    admission.unadmitted_pods,
    availability.unavailable_nodes,
    scheduling.unattended_pods,
    sandboxes.failed_sandboxes,
    starts.unstarted_containers,
    initialization.unfinished_starts,
    gates.gated_pods,
    sidecars.lingering_sidecars,
)
"""Each is a `Detector`, and sees no other finding. Their order only decides whose reads start first."""

EXPLAIN: tuple[Explainer, ...] = (
    damaged_data.damaged_data,
    open_modes.too_open,
    architecture.wrong_architecture,
    architecture.old_processor,
    commands.absent_command,
    commands.unexecutable_command,
    commands.absent_interpreter,
    roles.missing_right,
    api_access.unmounted_token,
    api_access.absent_kind,
    variable_values.service_link,
    variable_values.unexpanded_reference,
    commands.refused_flag,
    ports.taken_port,
    ports.privileged_port,
    capabilities.missing_capability,
    full_volumes.full_volume,
    full_volumes.volume_is_not_empty,
    unwritable_paths.read_only_path,
    unwritable_paths.foreign_path,
    invalid_files.invalid_file,
    mounted_files.absent_file,
    mounted_files.folder_in_place_of_a_file,
    commands.absent_script,
    credentials.refused_credentials,
    heaps.exhausted_heap,
    variables.missing_variable,
    variable_values.refused_value,
    dependencies.unreachable_dependency,
)
"""Each ties an error in a log to the manifests. The first that explains the most telling error wins."""

_recurring_errors = running_errors.recurring_errors_rule(EXPLAIN)

LINK: tuple[Rule, ...] = (
    own_health.silent_controller,
    resources.failures_behind_waits,
    starts.failed_starts,
    heaps.oversized_heaps,
    ports.unreachable_listeners,
    settings.misconfigured_sources,
    rendered_wrongly.kustomization_as_a_manifest,
    settings.ignored_source,
    explained_errors_rule(EXPLAIN),
    replaced_passwords.replaced_passwords,
    resources.unmade_secrets,
    drifted_objects.drifted_objects,
    waves.late_dependencies,
    standstills.halted_steps,
    owned_pods.pods_of_operators,
    victims.callers_of_failing_workloads,
    pushes.unwatched_app,
    overrides.overridden_image,
    refused_diff.refused_diff,
    late_changes.late_changes,
    awaited_jobs.awaited_jobs,
    old_pods.old_pods_in_the_way,
    kept_fields.harmful_leftovers,
    rendered_wrongly.helm_settings_behind_failures,
    rendered_wrongly.filtered_out,
    self_heal.recurring_reverts,
    on_delete.pods_to_delete,
    ambiguous_objects.ambiguous_objects_behind_failures,
)
"""Each puts findings beneath a deeper one, and sees what the rules before it have found."""

_NOT_LIVE: tuple[Rule, ...] = (
    skipped.local_manifests,
    generate_paths.reused_render,
    ignored_fields.ignored_changes,
    changed_hooks,
    misspelt_hooks,
    held_back_pods,
    old_settings.outdated_settings,
    overrides.overriding_settings,
    pins.pinned_revision,
    skipped_objects,
    skipped.excluded_objects,
    skipped.extraneous_objects,
    moving_tags,
)
"""Why a change is not live although Argo CD says Synced. Of their notes, the first is shown."""

FALL_BACK: tuple[Rule, ...] = (
    finalizers.held_application,
    windows.closed_window,
    application_sets.rolling_sync_rule(_causes_of),
    waiting.sync_by_hand,
    dry_runs.erased_record,
    pruning.unpruned_objects,
    failed_comparisons.failed_comparisons,
    refused_pods.refused_pods,
    failed_syncs.failed_syncs,
    generate_paths.idle_auto_sync,
    running_jobs.running_jobs,
    terminating_pods.awaited_terminations,
    unexplained.error_conditions,
    unexplained.failed_sync,
    unexplained.unhealthy_objects,
    unexplained.unchecked_objects,
    waiting.superseded_sync,
    unexplained.unsettled_app,
    hydration.pending_hydration,
    pushes.unseen_push,
    unnamed_addresses.address_settings,
    stale_cache.stale_cache,
    *_NOT_LIVE,
    kept_fields.quiet_leftovers,
    _recurring_errors,
    wiring.broken_wiring,
    tls_secrets.absent_tls_secrets,
    no_workload.absent_workload,
    idle_values,
    misspelt_settings,
    unmatched_ignore_rules,
    misplaced_objects,
    cron_jobs.read_cron_jobs,
)
"""Each accounts for what the rules before it have left: a change that waits, or a state that none of them knows."""

ONLY_WHEN_ASKED: tuple[Rule, ...] = (
    pushes.unseen_push,
    resources.silent_resources,
    wiring.broken_wiring,
    tls_secrets.absent_tls_secrets,
    no_workload.absent_workload,
    refused_diff.refused_diff,
    *_NOT_LIVE,
    self_heal.recurring_reverts,
    kept_fields.quiet_leftovers,
    _recurring_errors,
    idle_values,
    misspelt_settings,
    cron_jobs.read_cron_jobs,
)
"""These read more of an app that seems healthy, so the watcher's sweep leaves them out."""

RULES: tuple[Rule, ...] = (*DETECT, *LINK, *FALL_BACK)
CAUSES: Mapping[str, CauseKind] = MappingProxyType(CAUSE_KINDS)
"""Every kind of cause, by its id."""
