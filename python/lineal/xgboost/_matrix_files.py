"""The files that a DMatrix is made from: its own, which is NumPy's .npz, and libsvm or CSV text."""

import json
import os
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from lineal._arrays import as_numbers, is_instance, is_sparse
from lineal._dataset import Dataset

_VERSION = 1
_HEADER = "lineal_dmatrix"
_ROW_FIELDS = ("label", "weight", "base_margin", "group")
_SPARSE_PARTS = ("data", "indices", "indptr")

# The features, and the other arguments of a Dataset.
Content = tuple[Any, dict[str, Any]]


def read(address: str) -> Content:
    name, _, query = address.partition("?")
    path, options = Path(name).expanduser(), dict(parse_qsl(query, keep_blank_values=True))
    form = options.pop("format", None)
    label_column = options.pop("label_column", None) if form == "csv" else None
    if options or form not in (None, "libsvm", "csv"):
        raise ValueError(f"{address}: expected ?format=libsvm, or ?format=csv&label_column=NUMBER")
    try:
        if form == "csv":
            return _read_csv(path, label_column)
        return _read_libsvm(path) if form else _read_saved(path)
    except (ValueError, KeyError, IndexError, zipfile.BadZipFile) as fault:
        raise ValueError(f"{path}: {fault}") from None


def _read_libsvm(path: Path) -> Content:
    try:
        load = import_module("sklearn.datasets").load_svmlight_file
    except ImportError as absent:
        raise ImportError("format=libsvm needs scikit-learn: pip install scikit-learn") from absent
    features, labels, queries = load(str(path), dtype=np.float32, zero_based=True, query_id=True)
    return features, {"label": labels, "qid": queries if len(queries) else None}


def _read_csv(path: Path, label_column: str | None) -> Content:
    def number(field: str) -> float:
        return float(field.strip() or "nan")

    cells = np.loadtxt(
        path, np.float32, None, ",", number, ndmin=2, encoding="utf-8-sig", quotechar='"'
    )
    if label_column is None:
        return cells, {}
    return np.delete(cells, int(label_column), 1), {"label": cells[:, int(label_column)]}


def save(rows: Dataset, fname: str | os.PathLike[str]) -> None:
    """Whole or not at all."""
    arrays, categories = _feature_arrays(rows._data)
    header = {"version": _VERSION, "shape": rows._table.shape, "categories": categories}
    header["columns"] = {"feature_names": rows.feature_names, "feature_types": rows.feature_types}
    fields = {name: getattr(rows, f"get_{name}")() for name in _ROW_FIELDS}
    arrays |= {name: values for name, values in fields.items() if len(values)}
    arrays |= {_HEADER: json.dumps(header), "missing": rows.missing}

    path = Path(fname).expanduser()
    unfinished = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with unfinished.open("wb") as file:
            np.savez(file, **arrays)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _feature_arrays(data: Any) -> tuple[dict[str, Any], dict[int, list[str]]]:
    """Also the names of each column's categories, if its cells are their codes."""
    if is_sparse(data):
        by_rows = data.tocsr()
        return {part: getattr(by_rows, part) for part in _SPARSE_PARTS}, {}
    data = data.to_pandas() if hasattr(data, "to_pandas") else data
    if not is_instance(data, "pandas", "DataFrame"):
        return {"cells": as_numbers(data, "features")}, {}
    cells, categories = np.empty(data.shape, order="F"), {}
    for column, kind in enumerate(Dataset(data).feature_types):
        series = data.iloc[:, column]
        if kind == "c":
            coded = series.astype("category").cat
            categories[column] = [str(name) for name in coded.categories.tolist()]
            series = coded.codes
        cells[:, column] = series.to_numpy(np.float64, na_value=np.nan)
    return {"cells": cells}, categories


def _read_saved(path: Path) -> Content:
    with path.open("rb") as file:
        is_archive = zipfile.is_zipfile(file)
        file.seek(0)
        arrays = dict(np.load(file)) if is_archive else {}
    if _HEADER not in arrays:
        raise ValueError(
            "this is not a whole file of Lineal's save_binary. For text, add ?format=libsvm or "
            "?format=csv."
        )
    header = json.loads(arrays.pop(_HEADER).item())
    if header["version"] != _VERSION:
        raise ValueError(f"it has version {header['version']}, and this Lineal reads {_VERSION}")
    if "cells" in arrays:
        features = _with_categories(arrays.pop("cells"), header["categories"])
    else:
        parts = tuple(arrays.pop(part) for part in _SPARSE_PARTS)
        features = import_module("scipy.sparse").csr_matrix(parts, header["shape"])
    return features, arrays | header["columns"]


def _with_categories(cells: Any, categories: dict[str, list[str]]) -> Any:
    if not categories:
        return cells
    pandas = import_module("pandas")
    frame = pandas.DataFrame(cells)
    for key, names in categories.items():
        frame[int(key)] = pandas.Categorical.from_codes(cells[:, int(key)].astype(int), names)
    return frame
