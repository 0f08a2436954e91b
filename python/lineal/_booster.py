"""Trained trees."""

import operator
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lineal import _dump, _model, _params
from lineal._call import Call
from lineal._dataset import Dataset, check_names
from lineal._model import Model

ModelFile = str | os.PathLike[str] | bytes | bytearray | memoryview
Self = TypeVar("Self", bound="Booster")
Number = TypeVar("Number", int, float)


class Booster:
    """Trees that `train` made, or that a file of Lineal's, XGBoost's or LightGBM's holds.

    Args:
        model_file: A path, or the bytes of a file.
        params: `device`, `n_jobs` and `verbosity` apply to predictions.
    """

    __module__ = "lineal"  # for pickles, which must outlive this file's name

    def __init__(
        self, model_file: ModelFile | None = None, *, params: _params.Params | None = None
    ) -> None:
        self.params = _params.as_dict(params)
        # While it trains, a function stands for the trees, which are fetched only if wanted.
        self._trees: Model | Callable[[], Model] | None = None
        self._growing_rounds = 0
        self._edits: dict[str, str | None] = {}  # attributes that the trees do not have yet
        if model_file is not None:
            self.load_model(model_file)

    @property
    def _model(self) -> Model:
        if self._trees is None:
            raise ValueError("the booster has no trees yet: train it, or load a model")
        return self._trees() if callable(self._trees) else self._trees

    def _edited_model(self) -> Model:
        return self._model.with_attributes(self._edits) if self._edits else self._model

    def _with_model(self: Self, model: Model | None) -> Self:
        other = type(self).__new__(type(self))
        vars(other).update(vars(self), params=dict(self.params), _trees=model, _edits={})
        return other

    def _call(self, data: Dataset) -> Call:
        options = _params.take_options(dict(self.params), data._n_jobs)
        return Call(**options, data_gpu=data._gpu, insist=False)

    def __repr__(self) -> str:
        if self._trees is None:
            return f"<{type(self).__name__} without trees>"
        return (
            f"<{type(self).__name__} of {self.num_boosted_rounds()} rounds for "
            f"{self._model.objective} on {self.num_features()} features>"
        )

    # ---- Predicting ----

    def predict(
        self,
        data: Any,
        output_margin: bool = False,
        *,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        iteration_range: tuple[int, int] | None = None,
    ) -> NDArray[np.float32]:
        """A value for each row, or a row of them if there are several outputs.

        Args:
            data: A Dataset, or anything that one takes.
            output_margin: Give the sum of the trees, before the objective's transform.
            pred_leaf: Give the number of the leaf that the row reaches in each tree.
            pred_contribs: Give each feature's SHAP value, and then the bias.
            iteration_range: The first round to use and the one after the last; 0 is the end.
        """
        if pred_leaf and pred_contribs:
            raise ValueError("ask for either pred_leaf or pred_contribs, not both")
        kind = "leaf" if pred_leaf else "shap" if pred_contribs else "value"
        kind = "margin" if output_margin and kind == "value" else kind
        values: NDArray[np.float32] = self._pick_class(
            self._predict(data, kind, iteration_range), kind
        )
        return values

    def inplace_predict(
        self,
        data: Any,
        iteration_range: tuple[int, int] | None = None,
        predict_type: str = "value",
        missing: float | None = None,
        *,
        base_margin: Any = None,
    ) -> Any:
        """Like `predict`, but a CuPy or PyTorch tensor on a GPU gives one of its own kind there."""
        rows = Dataset(data, missing=missing, base_margin=base_margin)
        return self._predict_in_place(rows, predict_type, iteration_range)

    def _predict_in_place(
        self, rows: Dataset, predict_type: str, iteration_range: tuple[int, int] | None
    ) -> Any:
        if predict_type not in ("value", "margin"):
            raise ValueError(f"predict_type must be 'value' or 'margin', not {predict_type!r}")
        like = None if rows._gpu is None else rows._data
        return self._pick_class(
            self._predict(rows, predict_type, iteration_range, like), predict_type
        )

    def _predict(
        self, data: Any, kind: str, iteration_range: tuple[int, int] | None, like: Any = None
    ) -> Any:
        model = self._edited_model() if "lineal_missing" in self._edits else self._model
        first, end = map(operator.index, iteration_range or (0, 0))
        rounds = (first, end or model.rounds)
        if not 0 <= first <= rounds[1] <= model.rounds:
            raise ValueError(
                f"cannot use rounds {first} to {end} of a model that has {model.rounds}"
            )
        rows = data if isinstance(data, Dataset) else Dataset(data)
        with self._call(rows) as call:
            return model.predict(call, rows, kind, rounds, like)

    def _pick_class(self, values: Any, kind: str) -> Any:
        if kind != "value" or self._model.objective != "multi:softmax":
            return values
        classes = values.argmax(1)
        return classes.float() if hasattr(classes, "float") else classes.astype(np.float32)

    # ---- Files ----

    def load_model(self, fname: ModelFile) -> None:
        """Take the trees of a file, or of its bytes. The content tells the format."""
        if isinstance(fname, bytes | bytearray | memoryview):
            content = bytes(fname)
            handle = _model.from_bytes(content, len(content))
        else:
            handle = _model.from_file(Path(fname).expanduser())
        self._trees, self._edits = Model(handle), {}

    def save_model(self, fname: str | os.PathLike[str], format: str | None = None) -> None:
        """Write "json", "ubj" or "lightgbm"; by default UBJSON if the name ends in .ubj."""
        path, verbosity = Path(fname).expanduser(), self.params.get("verbosity")
        self._edited_model().save(path, "ubjson" if format == "ubj" else format, verbosity)

    def save_raw(self, raw_format: str = "ubj") -> bytearray:
        """The bytes that `save_model` would write."""
        form = "ubjson" if raw_format == "ubj" else raw_format
        return bytearray(self._edited_model().to_bytes(form, self.params.get("verbosity")))

    def __getstate__(self) -> dict[str, Any]:
        saved = None if self._trees is None else self._edited_model().to_bytes("ubjson", 0)
        return {**vars(self), "_trees": saved, "_edits": {} if saved else self._edits}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_trees"] is not None:
            self.load_model(state["_trees"])

    def copy(self: Self) -> Self:
        other = self._with_model(None if self._trees is None else self._model)
        other._edits = dict(self._edits)
        return other

    __copy__ = copy

    # ---- Rounds ----

    def num_boosted_rounds(self) -> int:
        if self._trees is None:
            return 0
        return self._growing_rounds if callable(self._trees) else self._trees.rounds

    def __getitem__(self: Self, rounds: int | slice) -> Self:
        """A booster with one round, or a slice of them."""
        count = self.num_boosted_rounds()
        if not isinstance(rounds, slice):
            if not -count <= operator.index(rounds) < count:
                raise IndexError(f"there is no round {rounds} in a model that has {count}")
            rounds = slice(rounds % count, rounds % count + 1)
        first, end, step = rounds.indices(count)
        if step < 1:
            raise ValueError(f"the step must be 1 or more, not {step}")
        return self._with_model(self._edited_model().slice(first, max(first, end), step))

    def __iter__(self: Self) -> Iterator[Self]:
        return (self[index] for index in range(self.num_boosted_rounds()))

    # ---- Parameters and attributes ----

    def set_param(self, params: _params.Params | str, value: Any = None) -> None:
        """From a callback, this applies to the rounds that follow."""
        changes = {params: value} if isinstance(params, str) else params
        _params.replace(self.params, _params.as_dict(changes))

    def attributes(self) -> dict[str, str]:
        """The texts that are saved with the model."""
        merged = {**({} if self._trees is None else self._model.attributes), **self._edits}
        return {name: value for name, value in merged.items() if value is not None}

    def attr(self, key: str) -> str | None:
        return self._edits[key] if key in self._edits else self.attributes().get(key)

    def set_attr(self, **attributes: Any) -> None:
        """Values become text, and None removes one."""
        for name, value in attributes.items():
            self._edits[name] = None if value is None else str(value)

    def _best(self, name: str, kind: type[Number]) -> Number:
        if (value := self.attr(name)) is None:
            raise AttributeError(f"{name} exists only after early stopping")
        try:
            return kind(value)
        except ValueError:
            raise ValueError(
                f"the model's {name} is {value[:80]!r}, which is no {kind.__name__}"
            ) from None

    @property
    def best_iteration(self) -> int:
        """The best round of early stopping, counted from 0."""
        return self._best("best_iteration", int)

    @best_iteration.setter
    def best_iteration(self, iteration: int) -> None:
        self.set_attr(best_iteration=iteration)

    @property
    def best_score(self) -> float:
        return self._best("best_score", float)

    @best_score.setter
    def best_score(self, score: float) -> None:
        self.set_attr(best_score=score)

    # ---- Features ----

    def num_features(self) -> int:
        return self._model.features

    @property
    def feature_names(self) -> list[str] | None:
        names = None if self._trees is None else self._model.feature_names
        return None if names is None else list(names)

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        count = self.num_features()
        self._trees = self._model.with_feature_names(
            [None] * count if names is None else check_names(names, count)
        )

    @property
    def feature_types(self) -> list[str]:
        model = self._model
        return ["c" if model.is_categorical(j) else "q" for j in range(model.features)]

    def get_score(
        self, fmap: str | os.PathLike[str] = "", importance_type: str = "weight"
    ) -> dict[str, float]:
        """The "weight", "gain", "cover", "total_gain" or "total_cover" of each feature in use."""
        model = self._model
        name_of, scores = _dump.feature_namer(model, fmap), model.importance(importance_type)
        return {
            name_of(j): float(scores[j])
            for j in np.flatnonzero(model.importance("weight")).tolist()
        }

    # ---- The trees, for people ----

    def get_dump(
        self, fmap: str | os.PathLike[str] = "", with_stats: bool = False, dump_format: str = "text"
    ) -> list[str]:
        """Each tree as "text" or "json", laid out as XGBoost does."""
        if dump_format not in ("text", "json"):
            raise ValueError(f"dump_format must be 'text' or 'json', not {dump_format!r}")
        trees = _dump.read_trees(self._model, fmap)
        write = _dump.as_text if dump_format == "text" else _dump.as_json
        return [write(tree, with_stats) for tree in trees]

    def dump_model(
        self,
        fout: Any,
        fmap: str | os.PathLike[str] = "",
        with_stats: bool = False,
        dump_format: str = "text",
    ) -> None:
        """Write `get_dump` to a path or an open file. It cannot be loaded again."""
        trees = self.get_dump(fmap, with_stats, dump_format)
        if dump_format == "json":
            text = "[\n" + ",\n".join(trees) + "\n]\n"
        else:
            text = "".join(f"booster[{index}]:\n{tree}" for index, tree in enumerate(trees))
        if hasattr(fout, "write"):
            fout.write(text)
        else:
            Path(fout).expanduser().write_text(text, encoding="utf-8")

    def trees_to_dataframe(self, fmap: str | os.PathLike[str] = "") -> Any:
        """A pandas DataFrame with a row for each node."""
        import pandas

        return pandas.DataFrame(_dump.as_rows(_dump.read_trees(self._model, fmap)))
