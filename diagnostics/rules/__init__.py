"""Rules: pure functions from facts to causes. Each also sees what the rules before it found."""

from collections.abc import Callable, Iterable, Sequence

from diagnostics.diagnosis import Cause
from diagnostics.rules import order, source, unexplained
from diagnostics.rules.pods import config, crashes, creation, images, network, probes, scheduling, volumes
from diagnostics.views.facts import Facts

Rule = Callable[[Facts, Sequence[Cause]], Iterable[Cause]]

RULES: tuple[Rule, ...] = (
    source.source_errors,
    source.empty_source,
    source.duplicate_resources,
    source.unstable_render,
    creation.rejected_pods,
    volumes.unbound_claims,
    volumes.unattached_volumes,
    scheduling.unschedulable_pods,
    config.missing_config,
    images.unpullable_images,
    crashes.dying_containers,
    probes.unready_containers,
    order.failed_hooks,
    order.running_hooks,
    network.blocked_traffic,
    order.late_dependencies,
    unexplained.error_conditions,
    unexplained.failed_sync,
    unexplained.unhealthy_objects,
    unexplained.unchecked_objects,
    unexplained.unsettled_app,
    source.unseen_push,
)
