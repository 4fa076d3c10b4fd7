"""What a pod requests and is limited to, once its defaults are filled in."""

from decimal import Decimal
from typing import NamedTuple

from diagnostics.model.doc import Doc
from diagnostics.text.quantities import quantity

Amounts = dict[str, Decimal]
"""By the names that a quota uses, such as `requests.cpu`."""
_BINARY = ("Ti", "Gi", "Mi", "Ki")


class Sized(NamedTuple):
    """A container with its amounts."""

    name: str
    amounts: Amounts
    runs_once: bool


def amounts_in(doc: Doc, path: str, prefix: str = "") -> Amounts:
    # `Doc.text` has no floats, and `cpu: 0.5` is one.
    given = doc.get(path)
    parsed = {name: quantity(str(value)) for name, value in given.items()} if isinstance(given, dict) else {}
    return {prefix + name: amount for name, amount in parsed.items() if amount is not None}


def sized_containers(spec: Doc, limits: list[Doc]) -> list[Sized]:
    """`limits` are the entries of the namespace's LimitRanges."""
    defaults: Amounts = {}
    for entry in (each for each in limits if each.text("type") == "Container"):
        # Kubernetes completes a LimitRange in this order when it stores one.
        default = amounts_in(entry, "max") | amounts_in(entry, "default")
        request = amounts_in(entry, "min") | default | amounts_in(entry, "defaultRequest")
        defaults = (
            {f"limits.{k}": v for k, v in default.items()} | {f"requests.{k}": v for k, v in request.items()} | defaults
        )

    def sized(container: Doc, *, is_init: bool) -> Sized:
        own = amounts_in(container, "resources.limits", "requests.") | amounts_in(
            container, "resources.limits", "limits."
        )
        own |= amounts_in(container, "resources.requests", "requests.")
        return Sized(container.text("name"), defaults | own, is_init and container.text("restartPolicy") != "Always")

    return [
        *(sized(each, is_init=True) for each in spec.each("initContainers")),
        *(sized(each, is_init=False) for each in spec.each("containers")),
    ]


def pod_amounts(containers: list[Sized]) -> Amounts:
    """Init containers run alone, so the largest counts if it needs more than all the others together."""
    return {
        name: max(
            sum((each.amounts.get(name, Decimal()) for each in containers if not each.runs_once), Decimal()),
            *(each.amounts.get(name, Decimal()) for each in containers),
        )
        for name in dict.fromkeys(name for each in containers for name in each.amounts)
    }


def written(name: str, amount: Decimal) -> str:
    """As Kubernetes writes a quantity."""
    if amount != amount.to_integral_value():
        return f"{amount * 1000:.0f}m"
    for unit in _BINARY if "memory" in name or "storage" in name else ():
        if amount and not amount % (size := quantity(f"1{unit}") or 1):
            return f"{amount / size:.0f}{unit}"
    return f"{amount:.0f}"
