"""A digest of everything that Numba compiles into a kernel.

It is computed from the objects in memory, never from source files. A process that outlives an
upgrade or an edit therefore stores its old kernels under their old digests.
"""

from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from types import CodeType, FunctionType, ModuleType

import numpy as np

_DIGEST_BYTES = 16


@cache
def compute_fingerprint(function: FunctionType) -> bytes:
    """Return a digest of the bytecode of `function`, its callees and the constants they read."""
    digest, seen, stack = blake2b(digest_size=_DIGEST_BYTES), {function}, [function]
    while stack:
        for part in _iter_parts(stack.pop()):
            if not isinstance(part, FunctionType):
                digest.update(part + b"\0")
            elif part not in seen:
                seen.add(part)
                stack.append(part)
    return digest.digest()


def _iter_parts(function: FunctionType) -> Iterator[bytes | FunctionType]:
    """Yield the serialized code and constants of `function`, and the kernels that it calls."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    values: list[object] = [function.__code__, function.__defaults__, *cells]
    names: tuple[str, ...] = ()
    modules: set[ModuleType] = set()
    for value in values:
        if isinstance(value, CodeType):
            names += value.co_names
            yield value.co_code + repr((value.co_names, value.co_varnames)).encode()
            values += value.co_consts
            values += [function.__globals__.get(name) for name in value.co_names]
        elif isinstance(value, ModuleType):
            if value not in modules and value is not np:
                modules.add(value)
                values += [vars(value).get(name) for name in names]
        elif callee := getattr(value, "py_func", None):
            yield f"{callee.__qualname__}{getattr(value, 'targetoptions', '')}".encode()
            yield callee
        elif isinstance(value, tuple | frozenset):
            yield f"{len(value)}{getattr(value, '_fields', '')}".encode()
            values += value if isinstance(value, tuple) else sorted(value, key=repr)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
        elif isinstance(value, type):
            yield f"{value!r}{getattr(value, '_fields', '')}".encode()
            values += [getattr(value, "__members__", None), getattr(value, "_field_defaults", None)]
        else:
            yield (value.__qualname__ if isinstance(value, FunctionType) else repr(value)).encode()
