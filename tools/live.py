"""A table that is redrawn in place."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live


@contextmanager
def live_table(auto_refresh: bool = True) -> Iterator[Live]:
    """Off a terminal, only the last table is printed."""
    console = Console()
    try:
        with Live(console=console, auto_refresh=auto_refresh) as live:
            yield live
    finally:
        if not console.is_terminal:
            console.line()  # rich leaves the last line open there
