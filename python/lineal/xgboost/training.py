"""`train` and `cv`, with XGBoost's defaults."""

from collections.abc import Sequence
from typing import Any, cast

from lineal import _booster, _cv, _params, _training
from lineal._booster import ModelFile
from lineal._dataset import Dataset
from lineal._fit import History, Metric, Objective
from lineal.callback import EarlyStopping, TrainingCallback
from lineal.xgboost._booster import Booster
from lineal.xgboost._matrix import DMatrix
from lineal.xgboost._params import translate

__all__ = ["cv", "train"]


def train(
    params: _params.Params | None,
    dtrain: Dataset,
    num_boost_round: int = 10,
    evals: Sequence[tuple[Dataset, str]] | None = None,
    obj: Objective | None = None,
    *,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: History | None = None,
    verbose_eval: bool | int | None = True,
    xgb_model: _booster.Booster | ModelFile | None = None,
    callbacks: Sequence[TrainingCallback] | None = None,
    custom_metric: Metric | None = None,
) -> Booster:
    """As `lineal.train`, but the rounds after the best of early stopping are kept, and a Booster
    given as `xgb_model` passes its parameters on."""
    start = Booster(translate(params, obj is not None), model_file=xgb_model)
    settled, listeners = start._params_for(dtrain), list(callbacks or ())
    if patience := _params.take_count(settled, _params.PATIENCE, early_stopping_rounds):
        listeners.append(EarlyStopping(patience, maximize=maximize))
    grown = _training.train(
        settled,
        dtrain,
        num_boost_round,
        evals=evals,
        obj=obj,
        custom_metric=custom_metric,
        evals_result=evals_result,
        verbose_eval=(evals and verbose_eval) or False,
        init_model=start,
        callbacks=listeners,
    )
    return cast(Booster, grown)  # a copy of `start`


def cv(
    params: _params.Params | None,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    nfold: int | None = None,
    *,
    metrics: Any = (),
    fpreproc: _cv.Preparation | None = None,
    **others: Any,
) -> Any:
    """As `lineal.cv`, whose other arguments it takes."""

    def prepare(train: Dataset, test: Dataset, own: dict[str, Any]) -> Any:
        assert fpreproc
        train, test, changed = fpreproc(train, test, own)
        return train, test, translate(changed, custom)

    custom = others.get("obj") is not None
    named = _params.as_dict(params)
    _params.replace(named, {"eval_metric": metrics} if metrics else {})
    settled = Booster(translate(named, custom))._params_for(dtrain)
    return _cv.cv(
        settled, dtrain, num_boost_round, nfold=nfold, fpreproc=fpreproc and prepare, **others
    )
