"""Results as text on standard output."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from math import isfinite
from typing import TYPE_CHECKING, Any

from patstore.cli.options import Format
from patstore.text import as_text

if TYPE_CHECKING:
    import polars as pl

Rows = Iterable[Sequence[Any]]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A title can hold anything, and a terminal would obey its escape codes."""
    return _CONTROL.sub(" ", text)


def print_rows(columns: Sequence[str], rows: Rows, form: Format = Format.table) -> None:
    if form == Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([as_text(value) for value in row] for part in ([columns], rows) for row in part)
    elif form == Format.json:
        objects = (json.dumps(dict(zip(columns, map(_plain, row), strict=True)), default=str) for row in rows)
        print("[" + ",\n ".join(objects) + "]")
    else:
        print("\n".join(table_lines(columns, list(rows))))


def table_lines(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    cells = [[printable(column) for column in columns], *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(isinstance(row[at], int | float | Decimal) for row in rows) for at in range(len(columns))]
    cells.insert(1, ["-" * width for width in widths])
    return [
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in cells
    ]


def print_scores(scores: "pl.DataFrame") -> None:
    """A row a method and setting, as mean ± standard error."""
    headings = {metric: _heading(metric) for metric in scores["metric"]}
    rows = []
    for (method, setting), values in scores.group_by("method", "setting", maintain_order=True):
        cells = [_score(mean, error) for mean, error in values.select("mean", "standard_error").iter_rows()]
        rows.append([method, setting, *cells])
    print_rows(["method", "setting", *headings.values()], rows)


def _score(mean: float, error: float | None) -> str:
    digits = 3 if error is None or mean < 10 else 2
    return f"{mean:.{digits}f}" + ("" if error is None else f" ±{error:.{digits}f}")


def _heading(metric: str) -> str:
    short = {
        "three_layer_precision": "precision",
        "three_layer_recall": "recall",
        "median_cluster_size": "median size",
        "three_layer": "three-layer",
        "homogeneity": "homog.",
        "completeness": "compl.",
        "v_measure": "V",
        "significant": "signif.",
        "f1": "F1",
        "_": " ",
    }
    for long, brief in short.items():
        metric = metric.replace(long, brief)
    return metric


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e6 else f"{value:.15g}"
    return "" if value is None else printable(str(value))


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return None if isinstance(value, float) and not isfinite(value) else value
