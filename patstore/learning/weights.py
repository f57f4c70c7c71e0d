"""The arrays of a model's file: reading and writing them, and checking that they can run. Needs only NumPy."""

from itertools import pairwise

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from patstore.errors import ModelError
from patstore.learning.spec import ModelSpec, PieceSpec

Arrays = dict[str, np.ndarray]
LAYER_NAME, STORED_LAYER_NAME = "classifiers.", "judges."  # Files keep the name that format 1 gave the layer.
PIECE = "piece."  # The prefix of all that serves pieces.
STAGES = ("notes", "figures", "matches", "clusters")
CLASSIFIER_PARTS = ("mean", "inverse_deviation", "hidden_weight", "hidden_bias", "weight", "bias")
NORM_PARTS = ("running_mean", "running_var", "weight", "bias")


def read_weights(weights: bytes) -> tuple[ModelSpec, Arrays]:
    """Raises a `ModelError`, which ends a sentence about the model, unless the file can run."""
    spec = ModelSpec.of_file(weights)
    try:
        stored = safetensors.numpy.load(weights)
    except SafetensorError as error:
        raise ModelError(f"its weights are damaged ({error}).") from None
    except (KeyError, TypeError) as error:
        raise ModelError(f"its weights are of a type that NumPy lacks ({error}).") from None
    arrays = renamed(stored, STORED_LAYER_NAME, LAYER_NAME)
    shapes = _shapes(spec, arrays)
    if piece := PieceSpec.of_file(weights):
        shapes |= {PIECE + name: shape for name, shape in _piece_shapes(piece, arrays).items()}
    for name, shape in shapes.items():
        if name not in arrays:
            raise ModelError(f"it lacks the array {name}, as when a layer has been wrapped or replaced.")
        if arrays[name].shape != shape:
            raise ModelError(f"its array {name} has the shape {arrays[name].shape}, not {shape}.")
        if not np.isfinite(arrays[name]).all():
            raise ModelError(f"its array {name} holds NaN or infinity, as when training has diverged.")
    return spec, arrays


def write_weights(spec: ModelSpec, arrays: Arrays, piece: PieceSpec | None = None) -> bytes:
    return safetensors.numpy.save(renamed(arrays, LAYER_NAME, STORED_LAYER_NAME), spec.file_metadata(piece))


def under(arrays: Arrays, prefix: str) -> Arrays:
    """Those whose names have the prefix, without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def replacing(arrays: Arrays, prefix: str, others: Arrays) -> Arrays:
    kept = {name: array for name, array in arrays.items() if not name.startswith(prefix)}
    return kept | {prefix + name: np.ascontiguousarray(array, np.float32) for name, array in others.items()}


def renamed(arrays: Arrays, old: str, new: str) -> Arrays:
    """With the prefix `old` of any name changed to `new`."""
    return {new + name[len(old) :] if name.startswith(old) else name: array for name, array in arrays.items()}


def _shapes(spec: ModelSpec, arrays: Arrays) -> dict[str, tuple[int, ...]]:
    """Of every array that `Model` reads."""
    network, width = spec.network, spec.width
    shapes: dict[str, tuple[int, ...]] = {}
    shapes |= dict.fromkeys(("mean", "inverse_deviation"), (width,))
    shapes |= dict.fromkeys(("background_keys", "background_shares"), (spec.background_size,))
    # A layer's width is its bias's, since a file whose layers were resized alike runs all the same.
    layers = 0 if network.encoder else len(network.hidden) + 1
    widths = [np.size(arrays.get(f"linears.{layer}.bias", ())) for layer in range(layers)]
    shapes |= {name: array.shape for name, array in arrays.items() if name.startswith("encoder.")}
    for layer, (inputs, outputs) in enumerate(pairwise([spec.view_width or width, *widths])):
        shapes |= {f"linears.{layer}.bias": (outputs,), f"linears.{layer}.weight": (outputs, inputs)}
        if network.batch_norm and layer < len(network.hidden):
            shapes |= {f"norms.{layer}.{part}": (outputs,) for part in NORM_PARTS}
    if hidden := network.significance_width:
        members = network.significance_members
        shapes |= {
            "classifiers.hidden.weight": (members * hidden, width),
            "classifiers.hidden.bias": (members * hidden,),
            "classifiers.weight": (members, hidden),
            "classifiers.bias": (members,),
        }
    return shapes | _taste_shapes(width, spec.mark_count)


def _piece_shapes(spec: PieceSpec, arrays: Arrays) -> dict[str, tuple[int, ...]]:
    shapes = _taste_shapes(spec.width, spec.mark_count)
    for stage in STAGES:
        members, hidden, outputs = (*np.shape(arrays.get(f"{PIECE}{stage}.weight", ())), 0, 0, 0)[:3]
        width = np.size(arrays.get(f"{PIECE}{stage}.mean", ()))
        parts = (
            (width,),
            (width,),
            (members, width, hidden),
            (members, 1, hidden),
            (members, hidden, outputs),
            (members, 1, outputs),
        )
        shapes |= {f"{stage}.{name}": shape for name, shape in zip(CLASSIFIER_PARTS, parts, strict=True)}
    return shapes


def _taste_shapes(width: int, marks: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {
        "taste.slopes": (width,),
        "taste.intercept": (1,),
        "taste.centres": (marks, width),
    }
    return shapes | dict.fromkeys(("taste.spreads", "taste.nudges"), (marks,)) if marks else {}
