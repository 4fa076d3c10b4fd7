"""What names an app or an object."""

from collections import Counter
from collections.abc import Sequence

from diagnostics.model.base import Model

ARGO_GROUP = "argoproj.io"
DEFAULT_INSTANCE = "default"
_HOLDERS_OF_DATA = ("PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition")


class AppId(Model):
    """The name of an app: its Argo CD, namespace and name."""

    instance: str
    namespace: str
    name: str

    @property
    def qualified(self) -> str:
        """As the argocd CLI takes it."""
        return f"{self.namespace}/{self.name}"

    @property
    def label(self) -> str:
        """As a person is shown it."""
        return self.prefixed(self.name)

    @property
    def address(self) -> str:
        """As the bot takes it."""
        return self.prefixed(self.qualified)

    def prefixed(self, name: str) -> str:
        """The name, with that of this app's Argo CD in front unless it is the default one."""
        return name if self.instance == DEFAULT_INSTANCE else f"{self.instance}:{name}"

    def scoped(self, project: str) -> str:
        """A project's name means something only within one Argo CD."""
        return f"{self.instance}:{project}"


def told_apart(apps: Sequence[AppId], *, brief: bool = False) -> list[str]:
    """Names that the bot takes, and that differ. `brief` leaves out a namespace where it can."""
    several = len({app.instance for app in apps}) > 1
    labels = Counter(app.label for app in apps)
    names = (app.name if brief and labels[app.label] == 1 else app.qualified for app in apps)
    return [app.scoped(name) if several else app.prefixed(name) for app, name in zip(apps, names, strict=True)]


class ObjectRef(Model):
    """The name of a Kubernetes object, with its cluster and kind."""

    cluster: str
    kind: str
    name: str = ""
    namespace: str = ""
    group: str = ""
    version: str = "v1"
    uid: str = ""

    @property
    def key(self) -> tuple[str, str, str, str, str]:
        """The same for every version and incarnation of an object."""
        return self.cluster, self.group, self.kind, self.namespace, self.name

    def neighbour(self, kind: str, name: str = "", group: str = "") -> "ObjectRef":
        """Another object in this one's namespace; without a name, all of that kind."""
        return ObjectRef(cluster=self.cluster, namespace=self.namespace, kind=kind, name=name, group=group)

    def as_app(self, instance: str) -> AppId:
        return AppId(instance=instance, namespace=self.namespace, name=self.name)

    @property
    def is_app(self) -> bool:
        return (self.group, self.kind) == (ARGO_GROUP, "Application")

    @property
    def may_hold_data(self) -> bool:
        """Whether deleting it can take data along. Any custom resource may stand for a database."""
        return self.kind in _HOLDERS_OF_DATA or ("." in self.group and not self.group.endswith(".k8s.io"))

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}" if self.name else self.kind
