"""The decorators that compile kernels. No other module imports Numba.

Two private Numba interfaces are used, and `pyproject.toml` bounds Numba's version for them:
`_KernelCache` and the option `_nrt`. docs/architecture.md gives the time that each one saves.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pickle import UnpicklingError
from types import FunctionType
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from hgtref._core.fingerprint import compute_fingerprint


def kernel[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Compile `function` on first use and cache it on disk. It runs without the GIL."""
    return _create_dispatcher(function, _nrt=True)


def nonallocating_kernel[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Make a `kernel` that neither creates nor returns arrays, and so counts no references.

    Each count is an atomic operation, which costs more than a small kernel's own work.
    """
    return _create_dispatcher(function, _nrt=False)


def inlined_kernel[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Make a `nonallocating_kernel` that is inlined into its callers."""
    return _create_dispatcher(function, _nrt=False, forceinline=True)


def _create_dispatcher[**Arguments, Result](
    function: Callable[Arguments, Result], **options: bool
) -> Callable[Arguments, Result]:
    decorate = numba.njit(error_model="numpy", nogil=True, no_cfunc_wrapper=True, **options)
    dispatcher = decorate(function)
    dispatcher._cache = _KernelCache(cast(FunctionType, function), options)
    return cast(Callable[Arguments, Result], dispatcher)


class _KernelCache:
    """Numba's disk cache, keyed by `compute_fingerprint` and loaded without the compiler.

    `cache=True` checks only the modification time of a kernel's own file, and imports the whole
    compiler to load a kernel. It also lists a data file before writing it, so each entry here
    repeats its key: an interrupted or concurrent write cannot pair a key with other code.
    """

    def __init__(self, function: FunctionType, options: dict[str, bool]) -> None:
        self._function, self._options = function, options

    @cached_property
    def _disk_cache(self) -> Any:
        try:
            return FunctionCache(self._function)
        except RuntimeError:
            _log_once("No cache directory is writable: set NUMBA_CACHE_DIR to compile only once.")
            return None

    @property
    def cache_path(self) -> str | None:
        return cast(str | None, self._disk_cache and self._disk_cache.cache_path)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not self._disk_cache:
            return None
        rtsys.initialize(context)
        key, files = self._build_key(signature, context.codegen()), self._disk_cache._cache_file
        with suppress(OSError):
            try:
                stored_key, code = files.load(key) or (None, None)
            except EOFError, UnpicklingError:  # a truncated file
                return files.flush()
            if stored_key == key:
                return self._disk_cache._impl.rebuild(context, code)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._disk_cache and self._disk_cache._impl.check_cachable(compiled):
            key = self._build_key(signature, compiled.codegen)
            with suppress(OSError):  # a full disk costs only the next run's compilation
                code = self._disk_cache._impl.reduce(compiled)
                self._disk_cache._cache_file.save(key, (key, code))

    def _build_key(self, signature: Any, codegen: Any) -> tuple[object, ...]:
        versions = numba.__version__, codegen.magic_tuple(), repr(self._options)
        return signature, versions, compute_fingerprint(self._function)


class _CompilationListener(event.Listener):  # type: ignore[misc]
    """Logs one notice, at level INFO of the `hgtref` logger, when a kernel has to be compiled."""

    def on_start(self, compilation: Any) -> None:
        if isinstance(compilation.data["dispatcher"]._cache, _KernelCache):
            _log_once("Compiling kernels for this machine. Later runs reuse them.")

    def on_end(self, compilation: Any) -> None:
        """Ignore the end of a compilation."""


@cache
def _log_once(message: str) -> None:
    logging.getLogger("hgtref").info(message)


event.register("numba:compile", _CompilationListener())
