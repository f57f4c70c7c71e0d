"""Keeping users' text as text in CSV files, which spreadsheets would run as formulas."""

from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would evaluate."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def from_text(text: str) -> str:
    """Undo `as_text`."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text
