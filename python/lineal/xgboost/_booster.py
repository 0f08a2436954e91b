"""The booster, with XGBoost's signatures."""

import copy
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineal import _booster, _params, _training
from lineal._booster import ModelFile
from lineal._dataset import Dataset
from lineal._fit import Metric, Objective, named_scores
from lineal.xgboost._matrix import DMatrix, fit_params_to
from lineal.xgboost._params import refuse, translate

# The parameters that a metric reads.
_SCORING = (
    *("eval_metric", "quantile_alpha", "huber_slope", "tweedie_variance_power"),
    "lambdarank_num_pair_per_sample",
)


class Booster(_booster.Booster):
    """A `lineal.Booster` that can also grow a round at a time.

    `cache` may list the matrices that it will see. All are cached, listed or not.
    """

    __module__ = "lineal.xgboost"

    def __init__(
        self,
        params: _params.Params | None = None,
        cache: Sequence[DMatrix] | None = None,
        model_file: "_booster.Booster | ModelFile | None" = None,
    ) -> None:
        if isinstance(model_file, _booster.Booster):
            vars(self).update(vars(model_file.copy()))
        else:
            super().__init__(model_file)
        self.set_param(params or {})

    def set_param(self, params: _params.Params | str, value: Any = None) -> None:
        super().set_param(translate({params: value} if isinstance(params, str) else params))

    def get_fscore(self, fmap: str | os.PathLike[str] = "") -> dict[str, float]:
        return self.get_score(fmap, "weight")

    # ---- Growing ----

    def _params_for(self, dtrain: Dataset) -> dict[str, Any]:
        if not isinstance(dtrain, Dataset):
            raise TypeError(f"dtrain must be a DMatrix, not {type(dtrain).__name__}")
        params = fit_params_to(dtrain, self.params)
        if self._trees is None:
            _training.imply_objective(params)
        return params

    def update(self, dtrain: DMatrix, iteration: int, fobj: Objective | None = None) -> None:
        """Add a round. Each call predicts `dtrain` anew, so `train` is faster for many."""
        grown = _training.train(self._params_for(dtrain), dtrain, 1, obj=fobj, init_model=self)
        self._trees, self._edits = grown._trees, grown._edits

    def boost(self, dtrain: DMatrix, iteration: int, grad: Any, hess: Any) -> None:
        """Add a round that fits those gradients."""
        self.update(dtrain, iteration, lambda *_: (grad, hess))

    # ---- Scoring ----

    def eval_set(
        self,
        evals: Sequence[tuple[DMatrix, str]],
        iteration: int = 0,
        feval: Metric | None = None,
        output_margin: bool = True,
    ) -> str:
        """A line such as "[0]\\ttest-rmse:0.5". `feval` gets margins, or else predictions."""
        model = self._model
        params = {key: self.params[key] for key in _SCORING if key in self.params}
        params["objective"] = model.objective
        if model.objective.startswith("multi:"):
            params["num_class"] = model.outputs
        named = "eval_metric" in params or not _params.hides_default_metric(dict(self.params))
        parts = [f"[{iteration}]"]
        for rows, name in _training.name_evals(evals):
            margins = self.predict(rows, True)
            scores = [*_training.score_margins(params, rows, margins).items()] if named else []
            if feval:
                scores += named_scores(
                    feval(margins if output_margin else self.predict(rows), rows)
                )
            parts += [f"{name}-{metric}:{score}" for metric, score in scores]
        return "\t".join(parts)

    def eval(self, data: DMatrix, name: str = "eval", iteration: int = 0) -> str:
        return self.eval_set([(data, name)], iteration)

    # ---- Predicting ----

    def predict(
        self,
        data: Any,
        output_margin: bool = False,
        *,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        approx_contribs: bool = False,
        pred_interactions: bool = False,
        validate_features: bool = True,
        training: bool = False,
        iteration_range: tuple[int, int] | None = (0, 0),
        strict_shape: bool = False,
    ) -> NDArray[np.float32]:
        """As `lineal.Booster.predict`.

        Args:
            validate_features: False matches columns by position, even if they have names.
            strict_shape: Give the outputs an axis even if there is only one.
        """
        refuse(approx_contribs=approx_contribs, pred_interactions=pred_interactions)
        refuse(training=training)
        values = super().predict(
            self._matched(data if isinstance(data, Dataset) else DMatrix(data), validate_features),
            output_margin,
            pred_leaf=pred_leaf,
            pred_contribs=pred_contribs,
            iteration_range=iteration_range,
        )
        outputs = self._model.outputs
        if not strict_shape:
            return values[:, 0] if pred_leaf and values.shape[1] == 1 else values
        if pred_leaf:
            return values.reshape(len(values), -1, outputs, 1)
        if pred_contribs:
            return values.reshape(len(values), outputs, values.shape[-1])
        return values[:, None] if values.ndim == 1 else values

    def inplace_predict(
        self,
        data: Any,
        iteration_range: tuple[int, int] | None = (0, 0),
        predict_type: str = "value",
        missing: float | None = None,
        *,
        validate_features: bool = True,
        base_margin: Any = None,
        strict_shape: bool = False,
    ) -> Any:
        """Like `predict`, but a CuPy or PyTorch tensor on a GPU gives one of its own kind there."""
        rows = DMatrix(data, missing=missing, base_margin=base_margin)
        values = self._predict_in_place(
            self._matched(rows, validate_features), predict_type, iteration_range
        )
        return values[:, None] if strict_shape and values.ndim == 1 else values

    def _matched(self, rows: Dataset, by_name: bool) -> Dataset:
        if by_name or not (rows.feature_names and self.feature_names):
            return rows
        renamed = copy.copy(rows)
        renamed.feature_names = self.feature_names
        return renamed
