"""JSON patches (RFC 6902)."""

from diagnostics.origins.common.places import YamlPlace
from diagnostics.origins.kustomize.tree.resources import BuiltObject, CannotFollowError
from diagnostics.origins.kustomize.tree.tracked_values import BuildStep, Role, Tracked, Writer
from diagnostics.redaction.fields import step as item_step

MOST_COPIED_VALUES = 2000


def apply_json_patch(target: BuiltObject, operations: YamlPlace, step: BuildStep) -> None:
    target.keep_id()
    for operation in operations.each():
        try:
            _apply(target, operation, step)
        except CannotFollowError:
            # The rendered object has had this patch already, so what it removes is gone.
            if not target.assumed:
                raise


def _apply(target: BuiltObject, operation: YamlPlace, step: BuildStep) -> None:
    verb, pointer = operation.doc.text("op"), operation.doc.text("path")
    mention = Writer(operation["path"], BuildStep(step.order, Role.CONTRIBUTES), pointer)
    if verb == "test":
        return
    if verb == "remove":
        holder, key = _holder(target.root, pointer)
        if target.assumed and holder.is_map:
            holder.removals[key] = mention
        elif not target.assumed:
            _take(holder, key, mention)
        return
    if verb in ("copy", "move"):
        holder, key = _holder(target.root, operation.doc.text("from"))
        new = (_take(holder, key, mention) if verb == "move" else _below(holder, key)).copy(mention)
        if sum(1 for _ in new.walk()) > MOST_COPIED_VALUES:
            raise CannotFollowError
    else:
        new = Tracked.at(Writer(operation["value"], step, pointer))
    holder, key = _holder(target.root, pointer)
    if holder.is_map:
        holder.ensure(key).replace(new)
    elif verb == "replace":
        _below(holder, key).replace(new)
    elif target.assumed:
        next((item for item in holder.items if item.value == new.value), Tracked(None)).replace(new)
    else:
        holder.items.insert(len(holder.items) if key == "-" else _index(key, len(holder.items) + 1), new)


def _holder(root: Tracked, pointer: str) -> tuple[Tracked, str]:
    keys = [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]
    for key in keys[:-1]:
        # Kustomize's own annotations are there during the build.
        root = root.ensure(key, {}) if keys[:-1] == ["metadata", "annotations"] and root.is_map else _below(root, key)
    if not keys or root.is_scalar:
        raise CannotFollowError
    return root, keys[-1]


def _below(holder: Tracked, key: str) -> Tracked:
    if holder.is_list:
        return holder.items[_index(key, len(holder.items))]
    if key not in holder.members:
        raise CannotFollowError
    return holder.members[key]


def _take(holder: Tracked, key: str, writer: Writer) -> Tracked:
    taken = _below(holder, key)
    if holder.is_list:
        index = _index(key, len(holder.items))
        holder.removals[item_step(holder.items.pop(index).value, index)] = writer
    else:
        del holder.members[key]
        holder.removals[key] = writer
    return taken


def _index(key: str, length: int) -> int:
    """Kustomize takes negative ones too."""
    if not key.removeprefix("-").isdecimal() or len(key) > 9 or not -length <= int(key) < length:
        raise CannotFollowError
    return int(key) % length
