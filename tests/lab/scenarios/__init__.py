"""Faults staged on real Argo CD, each with the diagnosis that is right for it (model-labelled)."""

import importlib
import pkgutil

from tests.lab.scenario import SCENARIOS

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["SCENARIOS"]
