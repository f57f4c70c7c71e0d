"""What one training run learns from, and running it. Tune families train one part of a model, and pieces the other."""

from collections.abc import Collection
from dataclasses import dataclass

from patstore.config.settings import Recipe
from patstore.learning.spec import Curve, PieceSpec
from patstore.learning.training.examples import TrainingSet
from patstore.stages.train.training_set import (
    AnnotatedPiece,
    piece_annotations,
    read_annotated_pieces,
    read_training_set,
    trainable_annotations,
)
from patstore.store.connection import Connection
from patstore.store.derived.features import read_catalog
from patstore.store.derived.models import StoredModel

_AFRESH_FROM = 50  # Patterns of pieces. Fewer only adjust the bundled model's classifiers.


@dataclass(frozen=True)
class Course:
    recipe: Recipe
    seed: int
    start: bytes | None
    tunes: TrainingSet | None  # None keeps that part as it is in `start`, or else in the bundled model.
    pieces: list[AnnotatedPiece]
    piece_spec: PieceSpec

    @property
    def leans_on_bundled(self) -> bool:
        return sum(piece.annotated["pattern"].n_unique() for piece in self.pieces) < _AFRESH_FROM


def read_course(
    connection: Connection,
    recipe: Recipe,
    seed: int,
    families: Collection[str] | None = None,
    start: StoredModel | None = None,
    needs_tunes: bool = False,
) -> Course:
    spec = PieceSpec.choose(read_catalog(connection), recipe.features)
    pieces = read_annotated_pieces(connection, piece_annotations(connection, recipe, families), spec)
    tunes = None
    if (
        needs_tunes
        or not pieces
        or trainable_annotations(connection, recipe, families).select("family", "pattern").n_unique() > 1
    ):
        tunes = read_training_set(connection, recipe, seed, families, start.spec if start else None)
    return Course(recipe, seed, start.weights if start else None, tunes, pieces, spec)


def run_course(course: Course, accelerator: str, show_progress: bool = True) -> tuple[bytes, Curve]:
    """The model's file, and the loss curve of its part for tunes."""
    from patstore.learning.model import Model
    from patstore.learning.pieces import PieceModel, bundled
    from patstore.learning.training.datamodule import PairBatches
    from patstore.learning.training.fitting import fit
    from patstore.stages.train.pieces import fit_pieces

    encoder = course.recipe.network.encoder
    start = Model.from_bytes(course.start, encoder) if course.start else None
    model, curve = (start or bundled()).with_taste(), Curve()
    if course.tunes:
        data = PairBatches(course.tunes, course.recipe.training, course.seed, course.start)
        weights, curve = fit(data, accelerator, show_progress)
        model = Model.from_bytes(weights, encoder)
    piece = PieceModel.of(start).with_taste() if start and start.piece else None
    if course.pieces:
        piece = piece or (PieceModel.of(bundled()) if course.leans_on_bundled else None)
        piece = fit_pieces(course.pieces, course.piece_spec, model, piece, course.seed, accelerator)
    return (piece.put_in(model) if piece else model).to_bytes(), curve
