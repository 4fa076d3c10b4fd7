"""The `kustomize` settings of an Application's source."""

from dataclasses import dataclass

from diagnostics.origins.common.places import WrittenText, YamlPlace
from diagnostics.origins.common.source_settings import EffectiveSettings

NOWHERE = YamlPlace(None, WrittenText())


@dataclass(frozen=True)
class KustomizeOverrides:
    """Each where it wins: in the Application or an `.argocd-source` file. A base has none."""

    settings: EffectiveSettings | None = None

    def __getitem__(self, key: str) -> YamlPlace:
        return self.settings.place("kustomize", key) if self.settings else NOWHERE

    def pairs(self, key: str) -> list[YamlPlace]:
        """Of a map, to which each of those may add."""
        if self.settings is None:
            return []
        return [self.settings.place("kustomize", key, name) for name in self.settings.doc["kustomize"].mapping(key)]


NO_OVERRIDES = KustomizeOverrides()
