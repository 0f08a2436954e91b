"""The estimators, with XGBoost's parameters and signatures."""

import copy
from collections.abc import Sequence
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

from lineal import _booster, _params
from lineal._booster import ModelFile
from lineal._dataset import Dataset, Floats
from lineal._estimator import Estimator
from lineal._estimators import Classifier, Ranker, Regressor
from lineal._fit import History
from lineal._training import DEFAULT_ROUNDS
from lineal.callback import EarlyStopping
from lineal.xgboost._booster import Booster
from lineal.xgboost._matrix import DMatrix
from lineal.xgboost._params import translate

__all__ = ["XGBClassifier", "XGBModel", "XGBRanker", "XGBRegressor"]

Self = TypeVar("Self", bound="XGBModel")
Start = Estimator | _booster.Booster | ModelFile | None

_CHOICES = (
    *("booster", "tree_method", "sampling_method", "num_parallel_tree", "multi_strategy"),
    *("validate_parameters", "feature_weights"),
)


class XGBModel(Estimator):
    """It takes the parameters of `lineal.Regressor` too."""

    __module__ = "lineal.xgboost"

    def __init__(
        self,
        *,
        booster: str | None = None,
        tree_method: str | None = None,
        sampling_method: str | None = None,
        num_parallel_tree: int | None = None,
        multi_strategy: str | None = None,
        validate_parameters: bool | None = None,
        feature_weights: Any = None,
        enable_categorical: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.booster = booster
        self.tree_method = tree_method
        self.sampling_method = sampling_method
        self.num_parallel_tree = num_parallel_tree
        self.multi_strategy = multi_strategy
        self.validate_parameters = validate_parameters
        self.feature_weights = feature_weights
        self.enable_categorical = enable_categorical

    # ---- Parameters ----

    def _library_params(self) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in _CHOICES} | super()._library_params()
        return translate(params, callable(self.objective) or isinstance(self, Classifier | Ranker))

    def get_xgb_params(self) -> dict[str, Any]:
        """Those that `train` takes."""
        params = self._library_params()
        _params.take(params, (*_params.ROUNDS, *_params.PATIENCE))
        if self.__sklearn_is_fitted__():
            kept = self.get_booster().params
            params |= {key: kept[key] for key in ("objective", "num_class") if key in kept}
        return params

    def get_num_boosting_rounds(self) -> int:
        return DEFAULT_ROUNDS if self.n_estimators is None else self.n_estimators

    # ---- Fitting ----

    def fit(  # type: ignore[override]
        self: Self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        base_margin: Any = None,
        eval_set: Sequence[Any] | None = None,
        verbose: bool | int = True,
        xgb_model: Start = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
    ) -> Self:
        """As `lineal.Regressor.fit`, but it prints scores, and `xgb_model` is `init_model`."""
        extras = {"weight": sample_weight, "base_margin": base_margin}
        eval_extras = {"weight": sample_weight_eval_set, "base_margin": base_margin_eval_set}
        return self._fit((X, y), extras, eval_set, eval_extras, verbose, xgb_model)

    def _new_dataset(self, X: Any, labels: Any = None, **extras: Any) -> Dataset:
        categorical = self.enable_categorical
        return DMatrix(X, labels, missing=self.missing, enable_categorical=categorical, **extras)

    def _train(
        self,
        params: dict[str, Any],
        rows: Dataset,
        evals: list[Dataset],
        verbose: bool | int,
        start: _booster.Booster | None,
        **others: Any,
    ) -> _booster.Booster:
        start = Booster(params, model_file=start)
        params, trainee = start._params_for(rows), copy.copy(self)
        if patience := _params.take_count(params, _params.PATIENCE):  # keeps the later rounds
            trainee.callbacks = [*(self.callbacks or ()), EarlyStopping(patience)]
        verbose = bool(evals) and verbose
        return Estimator._train(trainee, params, rows, evals, verbose, start, **others)

    def _adopt(self, booster: _booster.Booster, history: History | None = None) -> None:
        super()._adopt(Booster(model_file=booster), history)

    def get_booster(self) -> Booster:
        return cast(Booster, super().get_booster())

    # ---- Predicting ----

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        *,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
    ) -> NDArray[Any]:
        """With `validate_features=False`, columns are matched by position."""
        rows = self._rows(X, base_margin, validate_features)
        return super().predict(rows, output_margin, iteration_range=iteration_range)

    def _rows(self, X: Any, base_margin: Any, by_name: bool) -> Dataset:
        booster = self.get_booster()
        if isinstance(X, Dataset):
            return booster._matched(
                Estimator._dataset(self, X, None, base_margin=base_margin), by_name
            )
        return booster._matched(self._new_dataset(X, base_margin=base_margin), by_name)


class XGBRegressor(XGBModel, Regressor):
    """A `lineal.Regressor` whose predictions stay float32."""

    __module__ = "lineal.xgboost"

    def predict(self, X: Any, output_margin: bool = False, **options: Any) -> NDArray[Any]:
        return super().predict(X, output_margin, **options).astype("float32")


class XGBClassifier(XGBModel, Classifier):
    """A `lineal.Classifier`, so its classes may be of any type."""

    __module__ = "lineal.xgboost"

    def predict_proba(
        self,
        X: Any,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
    ) -> Floats:
        rows = self._rows(X, base_margin, validate_features)
        return super().predict_proba(rows, iteration_range=iteration_range)


class XGBRanker(XGBModel, Ranker):
    """A `lineal.Ranker`."""

    __module__ = "lineal.xgboost"

    def fit(  # type: ignore[override]
        self: Self,
        X: Any,
        y: Any,
        *,
        group: Any = None,
        qid: Any = None,
        sample_weight: Any = None,
        base_margin: Any = None,
        eval_set: Sequence[Any] | None = None,
        eval_group: Sequence[Any] | None = None,
        eval_qid: Sequence[Any] | None = None,
        verbose: bool | int = True,
        xgb_model: Start = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
    ) -> Self:
        extras = {"weight": sample_weight, "base_margin": base_margin, "group": group, "qid": qid}
        eval_extras = {"weight": sample_weight_eval_set, "base_margin": base_margin_eval_set}
        eval_extras |= {"group": eval_group, "qid": eval_qid}
        return self._fit((X, y), extras, eval_set, eval_extras, verbose, xgb_model)
