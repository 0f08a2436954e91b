"""DMatrix and its kin."""

import math
import os
import sys
from collections.abc import Sequence
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lineal._dataset import Dataset, Floats
from lineal.xgboost import _matrix_files
from lineal.xgboost._batches import DataIter
from lineal.xgboost._params import refuse
from lineal.xgboost.config import get_config

Self = TypeVar("Self", bound="DMatrix")

_FLOAT_FIELDS = ("label", "weight", "base_margin")


class DMatrix(Dataset):
    """A `lineal.Dataset` in which an absent sparse entry is missing.

    `data` may also be a DataIter, a file of `save_binary`, or "PATH?format=libsvm" or "csv".

    Args:
        silent: At verbosity 2 and above, do not report the size of a file that is read.
        nthread: The threads of a fit or a prediction on it, whose parameters name no number.
    """

    __module__ = "lineal.xgboost"
    _absent_missing = True

    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        nthread: int | None = None,
        group: Any = None,
        qid: Any = None,
        enable_categorical: bool = True,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
    ) -> None:
        refuse(label_lower_bound=label_lower_bound, label_upper_bound=label_upper_bound)
        refuse(feature_weights=feature_weights)
        if nthread is not None and not isinstance(nthread, Integral):
            raise ValueError(f"nthread must be a whole number, not {nthread!r}")
        self._n_jobs = nthread
        found: dict[str, Any] = {}
        path = os.fspath(data) if isinstance(data, str | os.PathLike) else None
        if path is not None:
            data, found = _matrix_files.read(path)
        given = {"label": label, "weight": weight, "base_margin": base_margin, "missing": missing}
        given |= {"feature_names": feature_names, "feature_types": feature_types}
        given |= {"group": group, "qid": qid}
        super().__init__(data, **found | {k: v for k, v in given.items() if v is not None})
        if self._table.categorical and not enable_categorical:
            name = (self._names or range(self.num_col()))[min(self._table.categorical)]
            raise ValueError(f"column '{name}' holds categories, but enable_categorical is False")
        if path is not None and not silent:
            self._report(f"read from {path}")

    def _report(self, event: str) -> None:
        if int(get_config()["verbosity"]) > 1:
            print(f"{self.num_row()} rows of {self.num_col()} features {event}", file=sys.stderr)

    # ---- What goes with the rows ----

    def set_info(
        self,
        *,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        **fields: Any,
    ) -> None:
        refuse(label_lower_bound=label_lower_bound, label_upper_bound=label_upper_bound)
        refuse(feature_weights=feature_weights)
        super().set_info(**fields)

    def get_float_info(self, field: str) -> Floats:
        refuse(**{field: field not in _FLOAT_FIELDS})
        values: Floats = getattr(self, f"get_{field}")()
        return values

    def set_float_info(self, field: str, data: Any) -> None:
        refuse(**{field: field not in _FLOAT_FIELDS})
        self.set_info(**{field: data})

    def get_uint_info(self, field: str) -> NDArray[np.uint32]:
        refuse(**{field: field != "group_ptr"})
        sizes = self.get_group()
        return np.cumsum([0, *sizes] if len(sizes) else []).astype(np.uint32)

    def set_uint_info(self, field: str, data: Any) -> None:
        refuse(**{field: field != "group"})
        self.set_group(data)

    # ---- The features ----

    def slice(self: Self, rindex: Any, allow_groups: bool = True) -> Self:
        if len(self.get_group()) and not allow_groups:
            raise ValueError("the rows have groups, but allow_groups is False")
        return super().slice(rindex)

    def save_binary(self, fname: str | os.PathLike[str], silent: bool = True) -> None:
        """Write a file that `DMatrix(fname)` reads. XGBoost does not read it."""
        if isinstance(self._data, DataIter):
            raise ValueError("rows that come from a DataIter cannot be saved")
        _matrix_files.save(self, fname)
        if not silent:
            self._report(f"saved to {os.fspath(fname)}")


class QuantileDMatrix(DMatrix):
    """A DMatrix that says how it is to be binned. The bins are made, and cached, by a fit.

    Args:
        max_bin: Training takes it, and must not name another.
        ref: The training matrix, whose cuts a fit applies to all its validation sets.
    """

    __module__ = "lineal.xgboost"

    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        **others: Any,
    ) -> None:
        super().__init__(data, label, **others)
        self.max_bin = max_bin
        self._has_reference = ref is not None
        if ref is None:
            return
        if not isinstance(ref, DMatrix):
            raise TypeError(f"ref must be a DMatrix, not {type(ref).__name__}")
        if ref.num_col() != self.num_col():
            raise ValueError(
                f"the data have {self.num_col()} features, but ref has {ref.num_col()}"
            )
        if len({max_bin, theirs := getattr(ref, "max_bin", None)} - {None}) > 1:
            raise ValueError(f"max_bin is {max_bin}, but that of ref is {theirs}")


class ExtMemQuantileDMatrix(QuantileDMatrix):
    """A QuantileDMatrix by another name: any matrix's bins are paged when they exceed a budget."""

    __module__ = "lineal.xgboost"


def fit_params_to(rows: Dataset, given: dict[str, Any]) -> dict[str, Any]:
    """Settles the parameters that the training matrix has a say in."""
    params = dict(given)
    if (asked := params.pop("num_target", None)) is not None:
        targets = math.prod(rows.get_label().shape[1:])
        if int(asked) != targets:
            raise ValueError(f"num_target is {asked}, but the labels have {targets} columns")
    if isinstance(rows, QuantileDMatrix):
        if rows._has_reference:
            raise ValueError("lineal.xgboost cannot train on a QuantileDMatrix that has a ref")
        if (
            rows.max_bin
            and int(asked := params.setdefault("max_bin", rows.max_bin)) != rows.max_bin
        ):
            raise ValueError(f"max_bin is {asked}, but that of the matrix is {rows.max_bin}")
    return params
