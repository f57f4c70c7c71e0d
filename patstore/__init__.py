"""Find the motifs that a music analyst would mark in a collection of melodies.

`Warehouse` is the way in. Names are imported when first used, because Lightning alone takes seconds.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from patstore.errors import InputError, ModelError, PatstoreError, RecipeError, WarehouseError

if TYPE_CHECKING:
    from patstore.api import Warehouse
    from patstore.learning.datamodule import PairBatch
    from patstore.learning.module import SiameseModule
    from patstore.learning.pairs import PairKind
    from patstore.stages.pairs import PairDataModule

__all__ = [
    "InputError",
    "ModelError",
    "PairBatch",
    "PairDataModule",
    "PairKind",
    "PatstoreError",
    "RecipeError",
    "SiameseModule",
    "Warehouse",
    "WarehouseError",
]

_HOMES = {
    "Warehouse": "api",
    "PairBatch": "learning.datamodule",
    "PairDataModule": "stages.pairs",
    "PairKind": "learning.pairs",
    "SiameseModule": "learning.module",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'patstore' has no attribute {name!r}")
    return getattr(import_module(f"patstore.{_HOMES[name]}"), name)
