"""Faults in a monorepo on real Argo CD, each with the commit, file and line that are to blame (model-labelled)."""

import importlib
import pkgutil

from tests.lab.histories.history import HISTORIES

for _module in pkgutil.iter_modules(__path__):
    if _module.name != "__main__":
        importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["HISTORIES"]
