"""An earlier import path of `order.waves`."""

from diagnostics.rules.order.waves import Turn, current_hooks, late_dependencies

__all__ = ["Turn", "current_hooks", "late_dependencies"]
