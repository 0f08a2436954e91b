"""A pandas DataFrame, column by column."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lineal._arrays import Cells, cells_of

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
_TEXTS = ("string", "mixed", "mixed-integer")


class Column(NamedTuple):
    cells: Cells
    missing: NDArray[np.bool_] | None = None
    categories: list[str] | None = None


def names_of(frame: Any) -> list[str] | None:
    """Columns that are only numbered from 0 have no names."""
    labels = list(frame.columns)
    return None if labels == list(range(len(labels))) else [str(label) for label in labels]


def split(frame: Any) -> list[Column]:
    return [_convert(name, series) for name, series in frame.items()]


def _convert(name: Any, series: Any) -> Column:
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return Column(cells_of(series.to_numpy()))
    if isinstance(dtype, pandas.CategoricalDtype):
        return _coded(series.array.codes, dtype.categories)
    if str(dtype).startswith("dictionary"):
        return _coded(*series.astype(object).factorize())
    content = pandas.api.types.infer_dtype(series)
    if dtype.kind in "biuf" or content in _NUMBERS:
        real = np.float32 if getattr(dtype, "numpy_dtype", None) == np.float32 else np.float64
        return Column(cells_of(series.to_numpy(dtype=real, na_value=np.nan)))
    if content in _TEXTS:
        return _coded(*series.factorize())
    raise ValueError(
        f"column '{name}' holds {content} values ({dtype}), but a feature must be numbers, text "
        "or categories. Convert it or drop it."
    )


def _coded(codes: NDArray[Any], values: Any) -> Column:
    return Column(cells_of(codes), codes < 0, [str(value) for value in values.tolist()])
