"""Takes the place of numba's cache, in numba's folders. It is the only part of `core` that opens files.

numba's own runs whatever its files hold, and checks only the kernel's own source file for changes. Here each
entry starts with a digest of its machine code and its kernel's fingerprint, so that one test finds the empty,
the torn and the stale alike. Those are compiled again, and replaced.

numba has no public way to do that, so pyproject.toml allows no later release than the tested one.
"""

import hashlib
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from pfdemod.core.compiled.fingerprint import fingerprint

_SEAL_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):  # type: ignore[misc]
    """One kernel's entries: a file for each signature. A disk that fails costs only the caching."""

    last_failure: ClassVar[str | None] = None  # why this process could not keep some kernel

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in self._folders_to_read():
            try:
                entry = (folder / self._name(signature, context.codegen())).read_bytes()
            except OSError:
                continue
            seal, code = entry[:_SEAL_BYTES], entry[_SEAL_BYTES:]
            if seal == self._seal(signature, code):
                # Finished code needs only the allocator. numba would load all of its compiler, for 0.15 s.
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *serialize.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._store is None:
            KernelCache.last_failure = "no folder can be written"
        if self._store is None or not self._store.check_cachable(compiled):
            return
        # Callees' environments serve only calls from Python. Loading them would import much of numba.
        *machine_code, _environments = self._store.reduce(compiled)
        code = serialize.dumps((*machine_code, ()))
        path = Path(self._store.locator.get_cache_path(), self._name(signature, compiled.codegen))
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            partial.write_bytes(self._seal(signature, code) + code)
            partial.replace(path)
        except OSError as error:
            KernelCache.last_failure = f"{path.parent}: {error.strerror}"
        finally:
            with suppress(OSError):
                partial.unlink()

    def _folders_to_read(self) -> Iterator[Path]:
        """One's own. Then, in an install that is someone else's, what they have compiled there."""
        if self._store:
            yield Path(self._store.locator.get_cache_path())
        installed = Path(self._kernel.py_func.__code__.co_filename).with_name("__pycache__")
        if not os.access(installed, os.W_OK):
            yield installed

    @cached_property
    def _store(self) -> Any:
        """numba's choice of folder, and its packing of machine code. None if no folder can be written."""
        try:
            return CompileResultCacheImpl(self._kernel.py_func)
        except RuntimeError:
            return None

    def _name(self, signature: Any, codegen: Any) -> str:
        """The same after an edit or an upgrade, so that stale entries do not pile up."""
        function = self._kernel.py_func
        variant = function.__qualname__, signature, codegen.magic_tuple(), sys.implementation.cache_tag
        digest = hashlib.sha256(repr(variant).encode()).hexdigest()
        return f"{function.__module__}.{function.__name__}-{digest[:16]}.nbc"

    def _seal(self, signature: Any, code: bytes) -> bytes:
        return hashlib.sha256(fingerprint(self._kernel, signature) + code).digest()
