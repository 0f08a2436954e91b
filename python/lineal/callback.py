"""Code that runs between the rounds of `train`, `cv` or a fit, under XGBoost's names."""

import math
import os
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

__all__ = [
    "EarlyStopping",
    "EvaluationMonitor",
    "LearningRateScheduler",
    "TrainingCallback",
    "TrainingCheckPoint",
]

_EvalsLog = dict[str, dict[str, list[Any]]]
_HIGHER_IS_BETTER = ("auc", "aucpr", "map", "ndcg", "pre")


class TrainingCallback:
    """The base of all callbacks. They run on the thread that asked for the training.

    `model` is the Booster with its trees so far; in `cv` it stands for those of all folds.
    `epoch` counts this training's rounds from 0. `evals_log[data][metric]` has a score for each
    round, which in `cv` is the folds' mean and standard deviation.
    """

    EvalsLog = _EvalsLog

    def before_training(self, model: Any) -> Any:
        return model

    def after_training(self, model: Any) -> Any:
        """The result becomes that of the training."""
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        """True stops the training."""
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        """True stops the training."""
        return False


class EarlyStopping(TrainingCallback):
    """Stops once a score has not improved by more than `min_delta` for `rounds` rounds.

    It watches the last metric of the last data set, unless they are named, and sets the model's
    `best_iteration` and `best_score`. With `save_best`, the model ends at that round.
    """

    def __init__(
        self,
        rounds: int,
        *,
        metric_name: str | None = None,
        data_name: str | None = None,
        maximize: bool | None = None,
        save_best: bool = False,
        min_delta: float = 0.0,
    ) -> None:
        if min_delta < 0:
            raise ValueError(f"min_delta must be 0 or more, not {min_delta}")
        self.rounds = rounds
        self.metric_name = metric_name
        self.data_name = data_name
        self.maximize = maximize
        self.save_best = save_best
        self.min_delta = min_delta
        self._first_round = self._best_epoch = 0
        self._best: float | None = None

    def before_training(self, model: Any) -> Any:
        self._first_round, self._best = model.num_boosted_rounds(), None
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        if not evals_log:
            raise ValueError("early stopping needs a validation set")
        scores = evals_log[_choose("data set", self.data_name, evals_log)]
        metric = _choose("metric", self.metric_name, scores)
        score = _mean(scores[metric][-1])
        maximize = self.maximize
        if maximize is None:
            maximize = metric.partition("@")[0].rstrip("-") in _HIGHER_IS_BETTER
            maximize |= metric.endswith("_score")  # scikit-learn's convention
        if self._best is None or (math.isnan(self._best) and not math.isnan(score)):
            gain = math.inf
        else:
            gain = (score - self._best) * (1 if maximize else -1)
        if gain > self.min_delta:
            self._best, self._best_epoch = score, epoch
            model.set_attr(best_iteration=self._first_round + epoch, best_score=score)
        return epoch - self._best_epoch >= self.rounds

    def after_training(self, model: Any) -> Any:
        if not self.save_best or self._best is None:
            return model
        best = self._first_round + self._best_epoch
        model = model[: best + 1]
        model.set_attr(best_iteration=best, best_score=self._best)
        return model


class EvaluationMonitor(TrainingCallback):
    """Prints the scores of every `period`th round, and of the last."""

    def __init__(
        self, *, period: int = 1, show_stdv: bool = False, logger: Callable[[str], Any] = print
    ) -> None:
        if period < 1:
            raise ValueError(f"period must be 1 or more, not {period}")
        self.period = period
        self.show_stdv = show_stdv
        self.logger = logger
        self._unshown: str | None = None

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        parts = [
            f"{data}-{metric}:{self._format(scores[-1])}"
            for data, metrics in evals_log.items()
            for metric, scores in metrics.items()
        ]
        self._unshown = "\t".join([f"[{epoch}]", *parts]) if parts else None
        if epoch % self.period == 0:
            self._show()
        return False

    def after_training(self, model: Any) -> Any:
        self._show()
        return model

    def _format(self, score: Any) -> str:
        spread = f"+{score[1]:.5f}" if self.show_stdv and isinstance(score, tuple) else ""
        return f"{_mean(score):.5f}{spread}"

    def _show(self) -> None:
        if self._unshown:
            self.logger(self._unshown)
        self._unshown = None


class LearningRateScheduler(TrainingCallback):
    """Gives each round its rate, from a sequence or a function of the round, counted from 0."""

    def __init__(self, learning_rates: Callable[[int], float] | Sequence[float]) -> None:
        self.learning_rates = learning_rates

    def before_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        rates = self.learning_rates
        if not callable(rates) and epoch >= len(rates):
            raise ValueError(f"there are {len(rates)} learning rates, but more rounds")
        model.set_param("learning_rate", rates(epoch) if callable(rates) else rates[epoch])
        return False


class TrainingCheckPoint(TrainingCallback):
    """Saves the model as `directory/name_ROUND.ubj`, or `.pkl`, after rounds `interval`, twice
    that, and so on. Rounds count from 0."""

    default_format = "ubj"

    def __init__(
        self,
        directory: str | os.PathLike[str],
        name: str = "model",
        as_pickle: bool = False,
        interval: int = 100,
    ) -> None:
        if interval < 1:
            raise ValueError(f"interval must be 1 or more, not {interval}")
        self.directory = directory
        self.name = name
        self.as_pickle = as_pickle
        self.interval = interval

    def after_iteration(self, model: Any, epoch: int, evals_log: _EvalsLog) -> bool:
        if epoch == 0 or epoch % self.interval:
            return False
        stem = Path(self.directory, f"{self.name}_{model.num_boosted_rounds() - 1}")
        if self.as_pickle:
            unfinished = Path(f"{stem}.part")
            unfinished.write_bytes(pickle.dumps(model))
            unfinished.replace(f"{stem}.pkl")
        else:
            model.save_model(f"{stem}.{self.default_format}")
        return False


def _choose(what: str, name: str | None, known: dict[str, Any]) -> str:
    if name is not None and name not in known:
        raise ValueError(f"there is no {what} '{name}' to stop by, only {', '.join(known)}")
    return list(known)[-1] if name is None else name


def _mean(score: Any) -> float:
    return float(score[0] if isinstance(score, tuple) else score)
