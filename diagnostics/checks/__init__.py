"""The checks of a revision that has not been synced. Each foretells an error, and a rule of `why` words it."""

from collections.abc import Callable, Iterable

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.outcomes import Judgement
from diagnostics.checks.objects import absent, project, pruning, refusals, sharing, source, wiring
from diagnostics.checks.pods import limit_ranges, placement, quotas, references, security, storage

Check = Callable[[Candidate], Iterable[Judgement]]

CHECKS: tuple[Check, ...] = (
    refusals.refused_objects,
    source.no_manifests,
    source.no_workload_left,
    source.repeated_objects,
    source.child_apps,
    project.project_rules,
    absent.absent_kinds,
    absent.absent_namespaces,
    sharing.objects_of_other_apps,
    pruning.harmful_prunes,
    references.absent_references,
    storage.unbound_claims,
    security.pod_security,
    limit_ranges.limit_ranges,
    quotas.quotas,
    placement.unplaceable_pods,
    wiring.wiring,
    wiring.autoscalers,
)
"""They run on a revision that renders. Their order only decides whose reads start first."""
