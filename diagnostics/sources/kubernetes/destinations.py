"""Finds an app's destination among the clusters that the bot can reach. Only a matching uid proves it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, OutOfReachError, SourceError
from diagnostics.model.identity import ObjectRef
from diagnostics.sources.kubernetes.client import Kubernetes
from diagnostics.text.words import code


class Destinations:
    """The clusters that the bot can reach, and which of them last matched each of Argo CD's destinations."""

    def __init__(self, clusters: Sequence[Kubernetes]) -> None:
        self.clusters = tuple(clusters)
        self._last_proven: dict[str, Kubernetes] = {}
        self._out_of_reach: set[str] = set()

    @classmethod
    def of(cls, given: "Destinations | Kubernetes | None") -> "Destinations":
        return given if isinstance(given, Destinations) else cls([given] if given else [])

    def find(self, cluster: str, witnesses: Sequence[ObjectRef], deadline: Deadline) -> Kubernetes:
        """The cluster that holds one of these objects, by uid. It is checked each time; the last match goes first."""
        try:
            found = self._search(cluster, witnesses, deadline)
        except SourceError:
            self._out_of_reach.add(cluster)
            raise
        self._out_of_reach.discard(cluster)
        return found

    def expected(self, cluster: str) -> Kubernetes | None:
        """The one that `find` will probably give."""
        return None if cluster in self._out_of_reach else self._likeliest(cluster)

    def _likeliest(self, cluster: str) -> Kubernetes | None:
        return self.clusters[0] if len(self.clusters) == 1 else self._last_proven.get(cluster)

    def _search(self, cluster: str, witnesses: Sequence[ObjectRef], deadline: Deadline) -> Kubernetes:
        if not self.clusters:
            raise OutOfReachError("I have no Kubernetes access.")
        likeliest = self._likeliest(cluster)
        failures = []
        if likeliest:
            try:
                if _holds(likeliest, witnesses, deadline):
                    return likeliest
            except SourceError as error:
                failures.append(error)
        others = [each for each in self.clusters if each is not likeliest]
        pool = ThreadPoolExecutor(len(self.clusters), thread_name_prefix="cluster")
        asked = {pool.submit(_holds, each, witnesses, deadline): each for each in others}
        pool.shutdown(wait=False)
        for future in as_completed(asked):
            try:
                if future.result():
                    self._last_proven[cluster] = asked[future]
                    return asked[future]
            except SourceError as error:
                failures.append(type(error)(f"In the context {code(asked[future].name)}: {error.cause}", error.remedy))
        elsewhere = OutOfReachError(f"My Kubernetes access is not to this app's cluster, {code(cluster)}.")
        raise failures[0] if failures else elsewhere


def _holds(kubernetes: Kubernetes, objects: Sequence[ObjectRef], deadline: Deadline) -> bool:
    """Whether the cluster has one of these objects, by uid. Raises SourceError when that is unknown."""
    denial = None
    for ref in objects:
        try:
            if ref.uid and kubernetes.get(ref, deadline).text("metadata.uid") == ref.uid:
                return True
        except AbsentError:
            continue
        except DeniedError as error:
            denial = denial or error
    if denial:
        raise denial
    return False
