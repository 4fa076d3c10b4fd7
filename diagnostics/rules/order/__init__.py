"""The Order family: a sync's hooks and waves."""

from diagnostics.rules.order.hooks import failed_hooks, running_hooks
from diagnostics.rules.order.waves import Turn, late_dependencies

__all__ = ["Turn", "failed_hooks", "late_dependencies", "running_hooks"]
