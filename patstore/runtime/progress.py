"""Messages and progress bars, all on standard error."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

log = logging.getLogger("patstore")


def tell(message: str) -> None:
    """What is no warning, but must be seen also in a program that hasn't set up logging."""
    if log.hasHandlers():
        log.info("%s", message)
    else:
        print(message, file=sys.stderr)


def progress(items: Iterable[Any] | None, label: str, total: int | None = None) -> Any:
    """A bar that shows only on a terminal or in a notebook, and only once the work has taken a moment."""
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, disable=None, leave=False, delay=0.5)


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
