"""Changes that sync and become healthy, and that `check` must not take for faults."""

import importlib
import pkgutil

from tests.lab.good_changes.chain import CHAINS

for _module in pkgutil.iter_modules(__path__):
    if _module.name != "__main__":
        importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["CHAINS"]
