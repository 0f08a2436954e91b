"""What Regressor, Classifier and Ranker share."""

import inspect
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lineal import _params
from lineal._booster import Booster, ModelFile
from lineal._dataset import Dataset, Floats
from lineal._fit import History
from lineal._ranks import Ranks
from lineal._sklearn import BaseEstimator, NotFittedError
from lineal._sources import find_source
from lineal._targets import refuse_name
from lineal._training import DEFAULT_ROUNDS, train
from lineal.callback import TrainingCallback

Self = TypeVar("Self", bound="Estimator")

# The parameters that the estimator itself acts on.
_OWN = ("callbacks", "importance_type", "missing", "feature_types")


class Estimator(BaseEstimator):
    """The parameters are those of docs/trees.md, where None is the default. Any other name there,
    such as `quantile_alpha` or one of LightGBM's, may be given too. In addition:

    Args:
        objective: A name, or `objective(y_true, margins)`, which gives gradients and hessians.
        eval_metric: A name, or `metric(y_true, y_pred)`, or a list of those. A function is
            minimised unless its name ends in "_score".
        callbacks: See `lineal.callback`.
        importance_type: Of `feature_importances_`; "gain" by default.
        missing, feature_types: As for a Dataset.
        device, n_jobs, verbosity: They change no model. See `lineal.configure`.
    """

    def __init__(
        self,
        *,
        n_estimators: int | None = 100,
        objective: str | Callable[..., Any] | None = None,
        learning_rate: float | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        grow_policy: str | None = None,
        max_bin: int | None = None,
        min_child_weight: float | None = None,
        min_child_samples: int | None = None,
        gamma: float | None = None,
        reg_lambda: float | None = None,
        reg_alpha: float | None = None,
        max_delta_step: float | None = None,
        subsample: float | None = None,
        colsample_bytree: float | None = None,
        colsample_bylevel: float | None = None,
        colsample_bynode: float | None = None,
        max_cat_to_onehot: int | None = None,
        max_cat_threshold: int | None = None,
        monotone_constraints: Any = None,
        interaction_constraints: Any = None,
        base_score: float | None = None,
        scale_pos_weight: float | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        eval_metric: Any = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
        importance_type: str | None = None,
        missing: float | None = None,
        feature_types: Sequence[str] | None = None,
        device: str | None = None,
        n_jobs: int | None = None,
        verbosity: int | None = None,
        **kwargs: Any,
    ) -> None:
        self.n_estimators = n_estimators
        self.objective = objective
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.grow_policy = grow_policy
        self.max_bin = max_bin
        self.min_child_weight = min_child_weight
        self.min_child_samples = min_child_samples
        self.gamma = gamma
        self.reg_lambda = reg_lambda
        self.reg_alpha = reg_alpha
        self.max_delta_step = max_delta_step
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.colsample_bylevel = colsample_bylevel
        self.colsample_bynode = colsample_bynode
        self.max_cat_to_onehot = max_cat_to_onehot
        self.max_cat_threshold = max_cat_threshold
        self.monotone_constraints = monotone_constraints
        self.interaction_constraints = interaction_constraints
        self.base_score = base_score
        self.scale_pos_weight = scale_pos_weight
        self.random_state = random_state
        self.eval_metric = eval_metric
        self.early_stopping_rounds = early_stopping_rounds
        self.callbacks = callbacks
        self.importance_type = importance_type
        self.missing = missing
        self.feature_types = feature_types
        self.device = device
        self.n_jobs = n_jobs
        self.verbosity = verbosity
        self._other_params = kwargs

    # ---- Parameters ----

    @classmethod
    def _get_param_names(cls) -> list[str]:
        """A subclass that takes **kwargs has its parents' parameters too."""
        names: list[str] = []
        for each in cls.__mro__[: cls.__mro__.index(Estimator) + 1]:
            if "__init__" not in vars(each):
                continue
            _, *declared = inspect.signature(vars(each)["__init__"]).parameters.values()
            names += [one.name for one in declared if one.kind != one.VAR_KEYWORD]
            if all(one.kind != one.VAR_KEYWORD for one in declared):
                break
        return list(dict.fromkeys(names))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._get_param_names()} | self._other_params

    def set_params(self: Self, **params: Any) -> Self:
        """A parameter's new value replaces the old one, under any of its names."""
        declared = self._get_param_names()
        replaced = _params.other_names([*declared, *self._other_params], params)
        for name, value in (dict.fromkeys(replaced) | params).items():
            if name in declared:
                setattr(self, name, value)
            else:
                self._other_params = {**self._other_params, name: value}
        return self

    def _library_params(self) -> dict[str, Any]:
        """Those that `train` takes."""
        names = (name for name in Estimator._get_param_names() if name not in _OWN)
        given = {name: getattr(self, name) for name in names}
        others = _params.as_dict(self._other_params)
        if self.n_estimators == DEFAULT_ROUNDS and not others.keys().isdisjoint(_params.ROUNDS):
            del given["n_estimators"]  # which nobody asked for
        params = _params.as_dict(given | others)
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            params["random_state"] = int.from_bytes(self.random_state.bytes(4), "little")
        if callable(self.objective):
            del params["objective"]
        if metrics := [
            each for each in _params.as_list(params.pop("eval_metric", [])) if not callable(each)
        ]:
            params["eval_metric"] = (
                self.eval_metric if isinstance(self.eval_metric, str) else metrics
            )
        return params

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    # ---- Fitting ----

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        base_margin: Any = None,
        eval_set: Sequence[Any] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        verbose: bool | int = False,
        init_model: "Estimator | Booster | ModelFile | None" = None,
        checkpoint: str | os.PathLike[str] | None = None,
        comm: Any = None,
    ) -> Self:
        """Train on `X`, which is anything that a Dataset takes. For batches, `y` is None if they
        have labels, or else names the column that holds them.

        Args:
            eval_set: Pairs `(X, y)` to score after each round. Early stopping watches the last.
            verbose: Print the scores of every round, or of every so many.
            init_model: A model to add rounds to.
            checkpoint: A file that is saved as rounds finish. The same fit resumes from it.
            comm: An mpi4py communicator. Each rank gives its own rows, and gets the model of all.
        """
        extras = {"weight": sample_weight, "base_margin": base_margin}
        eval_extras = {"weight": sample_weight_eval_set, "base_margin": base_margin_eval_set}
        return self._fit(
            (X, y), extras, eval_set, eval_extras, verbose, init_model, checkpoint, comm
        )

    def _fit(
        self: Self,
        pair: tuple[Any, Any],
        extras: dict[str, Any],
        eval_set: Sequence[Any] | None,
        eval_extras: dict[str, Any],
        verbose: bool | int,
        start: "Estimator | Booster | ModelFile | None",
        checkpoint: str | os.PathLike[str] | None = None,
        comm: Any = None,
    ) -> Self:
        before, ranks = dict(vars(self)), Ranks(comm)
        try:
            with ranks.together("train"):
                start = start.get_booster() if isinstance(start, Estimator) else start
                start = start if start is None or isinstance(start, Booster) else Booster(start)
                rows, params = self._prepare(*pair, start=start, ranks=ranks, **extras)
                evals = self._validation_sets(eval_set, eval_extras)
            history: History = {}
            booster = self._train(
                params,
                rows,
                evals,
                verbose,
                start,
                evals_result=history,
                checkpoint=checkpoint,
                comm=ranks,
            )
            self._adopt(booster, history)
        except BaseException:
            self.__dict__ = before  # a fit that fails or is interrupted leaves the last one whole
            raise
        return self

    def _prepare(
        self,
        X: Any,
        y: Any,
        start: Booster | None = None,
        ranks: Ranks | None = None,
        **extras: Any,
    ) -> tuple[Dataset, dict[str, Any]]:
        """The arguments of `train`. `extras` are those of a Dataset."""
        if (y is None or isinstance(y, str)) and find_source(X):  # whose batches bring the labels
            X = self._new_dataset(X, y, feature_types=self.feature_types, **extras)
            y, extras = None, {}
        refuse_name("label", y)
        if y is None and not isinstance(X, Dataset):
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        params = self._library_params()
        self._learn_labels(X, y, params, start, ranks or Ranks())
        rows = self._dataset(X, y, **extras)
        if rows.num_col() == 0:
            shape = rows._table.shape
            raise ValueError(
                f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
            )
        return rows, params

    def _learn_labels(
        self, X: Any, y: Any, params: dict[str, Any], start: Booster | None, ranks: Ranks
    ) -> None:
        """Sets what the labels imply, in this object and in `params`."""

    def _encode(self, y: Any) -> Any:
        return y

    def _dataset(self, X: Any, y: Any, **extras: Any) -> Dataset:
        if isinstance(X, Dataset):
            if y is not None or any(value is not None for value in extras.values()):
                raise ValueError("a Dataset has its own labels, weights, margins and groups")
            return X
        labels = y if y is None or isinstance(y, str) else self._encode(y)
        return self._new_dataset(X, labels, feature_types=self.feature_types, **extras)

    def _new_dataset(self, X: Any, labels: Any = None, **extras: Any) -> Dataset:
        return Dataset(X, labels, missing=self.missing, **extras)

    def _validation_sets(self, pairs: Any, extras: dict[str, Any]) -> list[Dataset]:
        pairs = [(pair, None) if isinstance(pair, Dataset) else pair for pair in pairs or ()]
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise ValueError("eval_set must be a list of pairs: [(X, y), ...]")
        given = {key: values for key, values in extras.items() if values is not None}
        for key, values in given.items():
            if len(values) != len(pairs):
                raise ValueError(f"eval_set has {len(pairs)} pairs, but {len(values)} have a {key}")
        return [
            self._dataset(*pair, **{key: values[place] for key, values in given.items()})
            for place, pair in enumerate(pairs)
        ]

    def _train(
        self,
        params: dict[str, Any],
        rows: Dataset,
        evals: list[Dataset],
        verbose: bool | int,
        start: Booster | None,
        **others: Any,
    ) -> Booster:
        """`others` are arguments of `train`."""
        metrics = [each for each in _params.as_list(self.eval_metric) if callable(each)]
        return train(
            params,
            rows,
            evals=evals,
            obj=partial(_gradients, self.objective) if callable(self.objective) else None,
            custom_metric=partial(_scores, metrics) if metrics else None,
            verbose_eval=verbose,
            init_model=start,
            callbacks=self.callbacks,
            **others,
        )

    def _adopt(self, booster: Booster, history: History | None = None) -> None:
        """Becomes fitted."""
        self._booster = booster
        self.evals_result_ = history or {}
        self.n_features_in_ = booster.num_features()
        vars(self).pop("feature_names_in_", None)
        if names := booster.feature_names:
            self.feature_names_in_ = np.array(names, object)

    # ---- The fitted model ----

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_booster")

    def get_booster(self) -> Booster:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"this {type(self).__name__} is not fitted yet: call fit or load_model"
            )
        return self._booster

    def save_model(self, fname: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the trees and classes, but not the parameters, as `Booster.save_model` does."""
        self.get_booster().save_model(fname, format)

    def load_model(self: Self, fname: ModelFile) -> Self:
        self._adopt(Booster(fname))
        return self

    def evals_result(self) -> History:
        """The scores of `eval_set`, as `["validation_0"][metric][round]`."""
        self.get_booster()
        return self.evals_result_

    @property
    def best_iteration(self) -> int:
        return self.get_booster().best_iteration

    @property
    def best_score(self) -> float:
        return self.get_booster().best_score

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share, by `importance_type`."""
        scores = self.get_booster()._model.importance(self.importance_type or "gain")
        return scores / (scores.sum() or 1)

    # ---- Predicting. After early stopping, it uses the rounds up to the best. ----

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        *,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
    ) -> NDArray[Any]:
        return self._predict(
            X, "margin" if output_margin else "value", base_margin, iteration_range
        )

    def apply(self, X: Any, iteration_range: tuple[int, int] | None = None) -> NDArray[np.int32]:
        """The number of the leaf that each row reaches in each tree."""
        return self._predict(X, "leaf", None, iteration_range).astype(np.int32)

    def shap_values(
        self, X: Any, *, base_margin: Any = None, iteration_range: tuple[int, int] | None = None
    ) -> Floats:
        """For each row, and each output if there are several, a value for each feature and then
        the bias. They add up to the margin."""
        return self._predict(X, "shap", base_margin, iteration_range)

    def _predict(
        self, X: Any, kind: str, base_margin: Any, iteration_range: tuple[int, int] | None
    ) -> Floats:
        booster = self.get_booster().copy()
        booster.params = {name: getattr(self, name) for name in ("device", "n_jobs", "verbosity")}
        booster.set_param(self._other_params)
        if iteration_range is None and booster.attr("best_iteration") is not None:
            iteration_range = 0, booster.best_iteration + 1
        if isinstance(X, Dataset):
            rows = self._dataset(X, None, base_margin=base_margin)
        else:
            rows = self._new_dataset(X, base_margin=base_margin)
        by_name = rows.feature_names and hasattr(self, "feature_names_in_")
        if not by_name and rows.num_col() != self.n_features_in_:
            raise ValueError(
                f"X has {rows.num_col()} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        values: Floats = booster._predict(rows, kind, iteration_range)
        return values


def _takes_weights(function: Callable[..., Any]) -> bool:
    return "sample_weight" in inspect.signature(function).parameters


def _gradients(objective: Callable[..., Any], margins: Floats, rows: Dataset) -> Any:
    labels, weights = rows.get_label(), rows.get_weight()
    if not len(weights):
        return objective(labels, margins)
    if _takes_weights(objective):
        return objective(labels, margins, sample_weight=weights)
    return [(np.reshape(part, margins.shape).T * weights).T for part in objective(labels, margins)]


def _scores(metrics: list[Any], predictions: Floats, rows: Dataset) -> list[tuple[str, float]]:
    labels, weights = rows.get_label(), rows.get_weight()
    weighting = {"sample_weight": weights} if len(weights) else {}
    return [(_name_of(metric), metric(labels, predictions, **weighting)) for metric in metrics]


def _name_of(function: Any) -> str:
    function = function.func if isinstance(function, partial) else function
    return getattr(function, "__name__", type(function).__name__)
