"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from patstore.api import Warehouse


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class FamilyFrom(StrEnum):
    folder = "folder"
    file = "file"
    none = "none"


WarehousePath = Annotated[
    Path | None,
    Option(
        "--warehouse",
        "-w",
        help="The DuckDB file. Default: $PATSTORE_WAREHOUSE, else warehouse/patstore.duckdb.",
    ),
]
Pipeline = Annotated[str, Option(help="A recipe: default, paper, or the path of your own TOML.")]
Jobs = Annotated[
    int | None, Option(min=1, help="How many local processes to use. Default: one a core, up to 8.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")]
Paths = Annotated[
    list[Path] | None, Argument(help="Files, folders, or zip or tar archives.", show_default=False)
]
Families = Annotated[
    list[Path] | None, Option(metavar="CSV", help="A table of song_id and family. Repeatable.")
]
FamiliesFrom = Annotated[
    FamilyFrom | None,
    Option(
        case_sensitive=False,
        help="Name each song's family after its folder or its file; none forgets a given one.",
    ),
]
Annotations = Annotated[
    list[Path] | None,
    Option(
        metavar="CSV",
        help="A table of song_id, pattern, and a span in notes or in bars and beats, or a row a note. Repeatable.",
    ),
]
Metadata = Annotated[
    list[Path] | None,
    Option(metavar="CSV", help="A table of song_id and any columns, for song_info. Repeatable."),
]
Top = Annotated[
    int | None, Option(min=1, help="Return this many motifs a family. Default: the ranking decides.")
]
Where = Annotated[
    str | None, Option(metavar="SQL", help="Only the songs that meet this condition on song_info.")
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Accelerator = Annotated[str, Option(help="Where to train: cpu, gpu, or auto for a GPU if there is one.")]
OutputFormat = Annotated[
    Format, Option("--format", case_sensitive=False, help="json is an array of objects.")
]


def opened(path: Path | None, jobs: int | None = None, scheduler: str | None = None) -> "Warehouse":
    from patstore.api import Warehouse  # Not at the top, so that --help needn't load DuckDB.

    return Warehouse(path, jobs=jobs, scheduler=scheduler)
