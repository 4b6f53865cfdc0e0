"""Keeps the allocator from handing each large array back to the system, and faulting it in again."""


def keep_freed_memory() -> None:
    """Once glibc has seen a block of some size freed, it keeps twice that much for reuse: see mallopt(3)."""
    bytes(16 << 20)
