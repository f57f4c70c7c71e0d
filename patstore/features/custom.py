"""Users' own feature sets: a SQL query or a Polars function that gives numbers by `segment_id`."""

import hashlib
import re
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patstore.config.settings import Recipe
from patstore.errors import RecipeError
from patstore.features.catalog import BUILT_IN_SETS, CONTENT, PIECE_SET, POSITION, Feature, FeatureSet
from patstore.text import decode

if TYPE_CHECKING:
    import polars as pl

_RESERVED_SETS = (*BUILT_IN_SETS, CONTENT, POSITION)
_RESERVED_COLUMNS = ("song_id", "first_note", "last_note", "family", "pattern", "role", "row")


def feature_sets(recipe: Recipe) -> list[FeatureSet]:
    """A user's own is versioned by a digest of its definition."""
    sets = [BUILT_IN_SETS[name] for name in dict.fromkeys(recipe.features.sets)]
    sets += [PIECE_SET] * recipe.candidates.single_pieces
    for name, definition in recipe.features.custom.items():
        if not re.fullmatch("[a-z][a-z0-9_]*", name) or name in _RESERVED_SETS:
            raise RecipeError(
                f"A feature set can't be called {name!r}. Use lower-case letters, digits and _, "
                f"and none of {', '.join(_RESERVED_SETS)}."
            )
        path, function = _parts(definition)
        version = hashlib.sha256(f"{function}\n{source_of(path)}".encode()).hexdigest()[:12]
        sets.append(FeatureSet(name, version, definition))
    return sets


def source_of(path: Path) -> str:
    try:
        return decode(path.read_bytes()).replace("\r\n", "\n")
    except OSError as error:
        raise RecipeError(f"{path}: it can't be read: {error.strerror}.") from None


def load_function(definition: str) -> Callable[["pl.DataFrame", "pl.DataFrame"], Any]:
    """The user's function of (notes, segments), with its failures turned into a message."""
    path, name = _parts(definition)

    def explained(call: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except Exception as error:
            raise RecipeError(f"{definition} raised {type(error).__name__}: {error}") from error

    function = explained(runpy.run_path, str(path)).get(name)
    if not callable(function):
        raise RecipeError(f"{path} defines no function {name!r}.")
    return lambda notes, segments: explained(function, notes, segments)


def checked(values: Any, segments: "pl.DataFrame", feature_set: FeatureSet) -> "pl.DataFrame":
    """One finite Float32 row for each of `segments`, or an error that says what is wrong."""
    import polars as pl

    def refuse(cause: str) -> RecipeError:
        return RecipeError(f"{feature_set.definition}: {cause}")

    values = values.collect() if isinstance(values, pl.LazyFrame) else values
    if not isinstance(values, pl.DataFrame) or "segment_id" not in values.columns or values.width < 2:
        raise refuse("it must give `segment_id` and at least one column of numbers.")
    for name, dtype in values.schema.items():
        if not (dtype.is_numeric() or dtype == pl.Boolean) or name.lower() in _RESERVED_COLUMNS:
            raise refuse(f"column {name!r} ({dtype}) is no feature. Give only `segment_id` and measures.")
    if (repeated := values["segment_id"].is_duplicated()).any():
        raise refuse(f"it gives segment {values['segment_id'].filter(repeated)[0]} more than one row.")
    numbers = values.select(pl.col("segment_id").cast(pl.Int64), pl.exclude("segment_id").cast(pl.Float32))
    rows = segments.select("segment_id").join(numbers, on="segment_id", how="left", maintain_order="left")
    for column in rows.drop("segment_id"):
        if (faulty := ~column.is_finite().fill_null(False)).any():
            segment = segments.filter(faulty).row(0, named=True)
            raise refuse(
                f"{column.name} is missing, null or not finite for {faulty.sum():,} segments, such as notes "
                f"{segment['first_note']} to {segment['last_note']} of {segment['song_id']}. Give each a value."
            )
    return rows


def describe(values: "pl.DataFrame", feature_set: FeatureSet) -> list[Feature]:
    description = f"Defined in {Path(feature_set.definition or '').name}."
    return [Feature(name, feature_set.name, description) for name in values.columns[1:]]


def _parts(definition: str) -> tuple[Path, str]:
    if definition.lower().endswith(".sql"):
        return Path(definition), ""
    if match := re.fullmatch(r"(.+\.py):(\w+)", definition):
        return Path(match[1]), match[2]
    raise RecipeError(f"{definition}: a feature set is defined by `file.sql` or `file.py:function`.")
