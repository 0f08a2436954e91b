"""A search's grids, from Python's values to the library's text and back."""

from collections.abc import Iterable, Mapping, Sequence
from ctypes import c_char_p, c_size_t, c_void_p
from importlib import import_module
from typing import Any

from lineal import _params
from lineal._library import Handle, Text, decode, encode, fallible, function

_vary = fallible("lin_search_vary", c_void_p, Text, c_void_p, c_size_t)
_end_grid = function("lin_search_end_grid", None, c_void_p)

Grid = Mapping[str, Any]


class Grids:
    """`draws` is how many candidates the library should draw, or None for all."""

    def __init__(self, given: Grid | Sequence[Grid], draws: int | None, seed: int) -> None:
        grids = [given] if isinstance(given, Mapping) else list(given)
        if not grids or not all(isinstance(grid, Mapping) for grid in grids):
            raise TypeError("the grid must be a dict of lists, or a list of those")
        if any(hasattr(values, "rvs") for grid in grids for values in grid.values()):
            grids, draws = _draw_from_distributions(grids, draws, seed), None
        self.draws = draws
        # In scikit-learn's order.
        self._grids = [{key: _as_values(key, grid[key]) for key in sorted(grid)} for grid in grids]
        self._originals = {
            (key, _as_text(value)): value
            for grid in self._grids
            for key, values in grid.items()
            for value in values
        }
        # None is the default, so the search must not get the estimator's own value for these.
        self.unset: dict[str, Any] = {key: None for key, text in self._originals if text is None}

    def describe(self, search: Handle, own: Mapping[str, Any]) -> None:
        """`own` has the estimator's parameters, which a grid restores if only others unset them."""
        for grid in self._grids:
            varied = {*grid, *_params.other_names(self.unset, grid)}
            restored = {key: [own.get(key)] for key in self.unset if key not in varied}
            # A key without a value makes an empty grid a candidate.
            for key, values in ({**grid, **restored} or {"": [None]}).items():
                texts = [_as_text(value) for value in values]
                _vary(search, key, (c_char_p * len(texts))(*texts), len(texts))
            _end_grid(search)

    def params_of(self, row: Any) -> dict[str, Any]:
        """Of a lin_search_row or a lin_fold_fit."""
        params = dict(self.unset)
        for place in range(row.key_count):
            key, text = str(decode(row.keys[place])), row.values[place]
            known = (key, text) in self._originals
            params[key] = self._originals[key, text] if known else _drawn_value(text)
        return dict(sorted(params.items()))


def _as_text(value: Any) -> bytes | None:
    return None if value is None else encode(_params.as_text(value))


def _as_values(key: str, values: Any) -> list[Any]:
    if isinstance(values, str) and ".." in values:
        return [values]
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"the grid needs a list of values for {key}, such as [{values!r}]")
    listed = list(values)
    if any(map(callable, listed)):
        raise ValueError(f"a search cannot try a function as {key}")
    return listed


def _drawn_value(text: bytes) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return decode(text)


def _draw_from_distributions(grids: list[Grid], draws: int | None, seed: int) -> list[Grid]:
    """The candidates that RandomizedSearchCV would try."""
    if draws is None:
        raise ValueError("the grid has a distribution, which needs n_iter")
    sampler = import_module("sklearn.model_selection").ParameterSampler
    return [
        {key: [value] for key, value in candidate.items()}
        for candidate in sampler(grids, draws, random_state=seed)
    ]
