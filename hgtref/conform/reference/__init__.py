"""The operations of `spec/operations.md`, implemented by `hgtref.paper`."""

from collections.abc import Collection

from hgtref.conform.operation import Operation
from hgtref.conform.reference import copies, coupling, deeper, model, reconstruction, samplers
from hgtref.errors import InputError

OPERATIONS: dict[str, Operation] = {
    name: value
    for module in (model, copies, reconstruction, coupling, samplers, deeper)
    for name, value in vars(module).items()
    if isinstance(value, Operation)
}
"""The operations by name, in the order of the spec. `hgtref oracle` serves this as a port."""


def select_operations(names: Collection[str]) -> list[str]:
    """Return `names` in the order of the spec, or all operations if `names` is empty."""
    requested = {names} if isinstance(names, str) else set(names)
    if unknown := sorted(requested - OPERATIONS.keys()):
        raise InputError(f"there is no operation {unknown[0]!r}, only {', '.join(OPERATIONS)}")
    return [name for name in OPERATIONS if name in requested or not requested]
