"""Lineal's trees through ctypes, and the peers with matched limits."""

import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_float, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from bench.library import Context

Array: TypeAlias = Any  # of NumPy, CuPy or SciPy (CSR), in float32
Params = dict[str, Any]
FLOAT32, ON_HOST, ON_GPU = 0, 0, 1
Floats = POINTER(c_float)
ProgressFunction = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)
ObjectiveFunction = ctypes.CFUNCTYPE(c_int, c_void_p, Floats, Floats, Floats)


@dataclass
class Data:
    x: Array
    y: Array
    weights: Array = None
    groups: Array = None


@dataclass
class Fit:
    prepare: float  # seconds
    per_round: float
    predict: Callable[[Array], Array]


def is_on_gpu(array: Array) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def place_of(array: Array) -> tuple[c_void_p, int]:
    if is_on_gpu(array):
        return c_void_p(array.data.ptr), ON_GPU
    return c_void_p(array.ctypes.data), ON_HOST


@contextmanager
def dataset(context: Context, data: Data) -> Iterator[c_void_p]:
    x, handle = data.x, c_void_p()
    rows, cols = map(c_int64, x.shape)
    if hasattr(x, "indptr"):
        starts = x.indptr.astype(np.int64)
        values, *indices = (place_of(part)[0] for part in (x.data, starts, x.indices))
        context.call("lin_dataset_from_csr", values, FLOAT32, *indices, rows, cols, byref(handle))
    else:
        cells, place = place_of(x)
        context.call(
            "lin_dataset_from_dense", cells, FLOAT32, place, rows, cols, cols, byref(handle)
        )
    try:
        if data.y is not None:
            context.call("lin_dataset_set_labels", handle, place_of(data.y)[0], rows, 1)
        if data.weights is not None:
            context.call("lin_dataset_set_weights", handle, place_of(data.weights)[0], rows)
        if data.groups is not None:
            sizes = place_of(data.groups)[0]
            context.call("lin_dataset_set_groups", handle, sizes, c_int64(len(data.groups)))
        yield handle
    finally:
        context.library.lin_dataset_free(handle)


class Booster:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.handle = c_void_p()

    def __del__(self) -> None:
        self.context.library.lin_booster_free(self.handle)

    def predict(self, x: Array) -> Array:
        """The result is where the rows are."""
        outputs = self.context.library.lin_booster_outputs(self.handle)
        shape = (x.shape[0], outputs) if outputs > 1 else x.shape[:1]
        arrays = import_module("cupy") if is_on_gpu(x) else np
        out = arrays.empty(shape, np.float32)
        address, place = place_of(out)
        with dataset(self.context, Data(x, None)) as rows:
            request = (b"value", 0, 0, address, c_size_t(out.size), place)
            self.context.call(
                "lin_booster_predict", self.context.handle, self.handle, rows, *request
            )
        return out


def boosting_seconds(context: Context) -> float:
    hitters = context.stats()["heavy_hitters"]
    return float(sum(row["seconds"] for row in hitters if row["opcode"] == "boost"))


def fit_lineal(
    context: Context, data: Data, params: Params, progress: Any = None, objective: Any = None
) -> Fit:
    """`progress` is a ProgressFunction and `objective` an ObjectiveFunction."""
    trainer, booster = c_void_p(), Booster(context)
    context.call("lin_trainer_new", context.handle, byref(trainer))
    try:
        for key, value in params.items():
            context.call("lin_trainer_set", trainer, key.encode(), str(value).encode())
        context.library.lin_trainer_set_progress(trainer, progress, None)
        context.library.lin_trainer_set_objective(trainer, objective, None)
        earlier, start = boosting_seconds(context), time.perf_counter()
        with dataset(context, data) as rows:
            context.call("lin_trainer_fit", trainer, rows, byref(booster.handle))
        seconds = time.perf_counter() - start
    finally:
        context.library.lin_trainer_free(trainer)
    boosting = boosting_seconds(context) - earlier
    return Fit(seconds - boosting, boosting / params["n_estimators"], booster.predict)


def fit_xgboost(data: Data, params: Params, device: str = "cpu") -> Fit:
    import xgboost

    params = {**params, "device": device}
    rounds = params.pop("n_estimators")
    start, x = time.perf_counter(), data.x
    if device == "cuda":
        x = import_module("cupy").asarray(x)
    matrix = xgboost.QuantileDMatrix(x, data.y, weight=data.weights, group=data.groups)
    prepared = time.perf_counter()
    booster = xgboost.train(params, matrix, rounds)
    return Fit(prepared - start, (time.perf_counter() - prepared) / rounds, booster.inplace_predict)


def fit_lightgbm(data: Data, params: Params, threads: int) -> Fit:
    """With XGBoost's limits and penalties in place of its own defaults."""
    import lightgbm

    objectives = {"binary:logistic": "binary", "multi:softprob": "multiclass"}
    params = {
        **params,
        "objective": objectives.get(params["objective"], "regression"),
        "num_leaves": 2 ** params["max_depth"],
        "min_child_samples": 0,
        "min_child_weight": 1,
        "reg_lambda": 1,
        "num_threads": threads,
        "verbosity": -1,
    }
    rounds = params.pop("n_estimators")
    start = time.perf_counter()
    matrix = lightgbm.Dataset(data.x, data.y, params=params).construct()
    prepared = time.perf_counter()
    booster = lightgbm.train(params, matrix, rounds)
    return Fit(prepared - start, (time.perf_counter() - prepared) / rounds, booster.predict)


def loss_of(fit: Fit, test: Data, params: Params) -> float:
    """Log loss for a classifier, and else RMSE."""
    predicted = np.asarray(fit.predict(test.x), np.float64)
    if params["objective"] == "multi:softprob":
        likelihood = predicted[np.arange(len(test.y)), test.y.astype(int)]
    elif params["objective"] == "binary:logistic":
        likelihood = np.where(test.y > 0, predicted, 1 - predicted)
    else:
        return float(np.sqrt(np.mean((predicted - test.y) ** 2)))
    return float(-np.mean(np.log(np.maximum(likelihood, 1e-16))))
