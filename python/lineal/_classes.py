"""Class labels of any type, as the numbers from 0 that the library trains on."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal._arrays import to_host
from lineal._call import warn
from lineal._sklearn import DataConversionWarning

# The `lineal` command reads and writes it too.
ATTRIBUTE = "lineal_classes"
_LONGEST_PLAIN_NAME = 256


def as_array(y: Any) -> NDArray[Any]:
    if isinstance(y, np.ma.MaskedArray) and np.any(y.mask):
        raise ValueError(f"the label of row {np.argwhere(y.mask)[0, 0] + 1} is missing (masked)")
    return to_host(y)


def as_labels(y: Any) -> NDArray[Any]:
    """One column of classes, or several columns of 0 and 1."""
    labels = as_array(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        warn("A column-vector y was passed when a 1d array was expected", DataConversionWarning)
        return labels[:, 0]
    if labels.ndim not in (1, 2):
        raise ValueError(f"y must be one column of classes, but its shape is {labels.shape}")
    return labels


def distinct(labels: NDArray[Any]) -> NDArray[Any]:
    """In order."""
    if labels.dtype.kind == "c":
        raise ValueError("Complex data not supported: a class cannot be a complex number")
    if labels.dtype.kind != "O":
        classes: NDArray[Any] = np.unique(labels)
        _check_classes(classes.tolist(), labels)
        return classes
    found = set(labels.ravel().tolist())
    _check_classes(found, labels)
    try:
        return np.fromiter(sorted(found), object, len(found))
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in found}))
        raise ValueError(f"Unknown label type: y mixes {kinds}, which have no order") from None


def _is_missing(label: Any) -> bool:
    return label is None or type(label).__name__ == "NAType" or label != label


def _check_classes(classes: Any, labels: NDArray[Any]) -> None:
    for label in classes:
        if _is_missing(label):
            row = next(i for i, each in enumerate(labels.ravel().tolist()) if _is_missing(each))
            row //= labels.size // len(labels)
            raise ValueError(f"the label of row {row + 1} is missing (NaN or None)")
    for label in classes:
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"Unknown label type: continuous. A class cannot be {label}; use a Regressor."
            )


def are_codes(classes: NDArray[Any]) -> bool:
    return classes.dtype.kind in "iuf" and np.array_equal(classes, np.arange(len(classes)))


def encode(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
    codes = {label: code for code, label in enumerate(classes.tolist())}
    found = distinct(labels)
    for label in found.tolist():
        if label not in codes:
            raise ValueError(f"the label {label!r} is not a class of the training data")
    if labels.dtype.kind == "O":
        flat = np.fromiter(map(codes.get, labels.ravel().tolist()), np.float32, labels.size)
        return flat.reshape(labels.shape)
    if are_codes(classes):
        return labels
    return np.array([codes[label] for label in found.tolist()])[np.searchsorted(found, labels)]


def as_attribute(classes: NDArray[Any]) -> str | None:
    if are_codes(classes):
        return None
    return json.dumps(classes.tolist(), separators=(",", ":"), ensure_ascii=False, default=str)


def from_attribute(text: str | None, count: int) -> NDArray[Any]:
    if text is None:
        return np.arange(count)
    try:
        names = json.loads(text)
    except (ValueError, RecursionError):
        names = None
    sound = isinstance(names, list) and all(isinstance(name, str | int | float) for name in names)
    if not sound or len(names) != count:
        raise ValueError(f"the model's {ATTRIBUTE} is not a list of {count} names")
    # In an array of strings, each takes the room of the longest.
    is_long = any(isinstance(name, str) and len(name) > _LONGEST_PLAIN_NAME for name in names)
    return np.array(names, object if is_long else None)
