"""A pandas DataFrame, column by column."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lineal._arrays import Cells, cells_of
from lineal._library import encode

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
_TEXTS = ("string", "mixed", "mixed-integer")
_DATE_ADVICE = (
    " A model from `lineal train` takes the days since the origin in its attribute lineal_dates."
)


class Column(NamedTuple):
    cells: Cells
    missing: NDArray[np.bool_] | None = None
    categories: list[bytes] | None = None


def names_of(frame: Any) -> list[str] | None:
    """Columns that are only numbered from 0 have no names."""
    labels = list(frame.columns)
    return None if labels == list(range(len(labels))) else [str(label) for label in labels]


def find_categorical(frame: Any) -> frozenset[int]:
    return frozenset(
        place
        for place, dtype in enumerate(frame.dtypes)
        if not _is_plain(dtype) and _holds_categories(frame.iloc[:, place])
    )


def split(frame: Any) -> list[Column]:
    columns = []
    for name, series in frame.items():
        try:
            columns.append(_convert(series))
        except (TypeError, ValueError) as refusal:
            raise ValueError(f"column '{name}' cannot be a feature: {refusal}") from None
    return columns


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _holds_categories(series: Any) -> bool:
    if str(series.dtype).startswith(("category", "dictionary")):
        return True
    if series.dtype.kind in "biuf":
        return False
    content = sys.modules["pandas"].api.types.infer_dtype(series)
    if content in _NUMBERS or content in _TEXTS:
        return content in _TEXTS
    raise ValueError(
        f"column '{series.name}' holds {content} values ({series.dtype}), but a feature must be "
        "numbers, text or categories. Convert it or drop it."
        + (_DATE_ADVICE if content.startswith("date") else "")
    )


def _convert(series: Any) -> Column:
    dtype = series.dtype
    if _is_plain(dtype):
        return Column(cells_of(series.to_numpy()))
    if not _holds_categories(series):
        real = np.float32 if getattr(dtype, "numpy_dtype", None) == np.float32 else np.float64
        return Column(cells_of(series.to_numpy(dtype=real, na_value=np.nan)))
    if str(dtype) == "category":
        return _coded(series.array.codes, dtype.categories)
    is_dictionary = str(dtype).startswith("dictionary")
    return _coded(*(series.astype(object) if is_dictionary else series).factorize())


def _coded(codes: NDArray[Any], values: Any) -> Column:
    return Column(cells_of(codes), codes < 0, [encode(str(value)) for value in values.tolist()])
