"""`train`, and the loop over rounds that it shares with `cv`."""

import os
from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from lineal import _params
from lineal._booster import Booster, ModelFile
from lineal._dataset import Dataset, Floats
from lineal._fit import Fit, History, Metric, Objective, Task
from lineal._ranks import Ranks
from lineal.callback import EarlyStopping, EvaluationMonitor, TrainingCallback

DEFAULT_ROUNDS = 100
AnyModel = TypeVar("AnyModel")


class Steps(Protocol):
    history: History

    def step(self, rounds_left: int) -> None: ...
    def finish(self) -> None: ...


def run_rounds(
    steps: Steps, model: AnyModel, rounds: int, callbacks: Sequence[TrainingCallback]
) -> AnyModel:
    """`steps` adds to `model`. The result is what the callbacks make of that."""
    for callback in callbacks:
        if not isinstance(callback, TrainingCallback):
            raise TypeError(
                f"a callback must be a lineal.callback.TrainingCallback, not {callback!r}"
            )
        if callback.before_training(model) is not model:
            raise ValueError(f"{type(callback).__name__}.before_training must return its model")
    for epoch in range(rounds):
        # Lists, so that a callback that stops the training does not hide the round from the rest.
        if any([each.before_iteration(model, epoch, steps.history) for each in callbacks]):  # noqa: C419
            break
        steps.step(rounds - epoch)
        if any([each.after_iteration(model, epoch, steps.history) for each in callbacks]):  # noqa: C419
            break
    steps.finish()
    for callback in callbacks:
        model = callback.after_training(model)
        if model is None:
            raise ValueError(f"{type(callback).__name__}.after_training must return a model")
    return model


def take_counts(
    params: dict[str, Any], rounds: int | None, patience: int | None
) -> tuple[int, int | None]:
    rounds = _params.take_count(params, _params.ROUNDS, rounds)
    patience = _params.take_count(params, _params.PATIENCE, patience)
    return DEFAULT_ROUNDS if rounds is None else rounds, patience


def imply_objective(params: dict[str, Any]) -> None:
    """As in XGBoost, several classes need no objective."""
    if str(params.get("num_class", 0)) not in ("0", "1") and params.keys().isdisjoint(
        _params.OBJECTIVE
    ):
        params["objective"] = "multi:softmax"


def name_evals(evals: Sequence[Any] | None) -> list[tuple[Dataset, str]]:
    named = [
        (item, f"validation_{place}") if isinstance(item, Dataset) else item
        for place, item in enumerate(evals or ())
    ]
    for item in named:
        if not (isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], Dataset)):
            raise TypeError("each of evals must be a Dataset, or a Dataset and its name")
    if len({name for _, name in named}) < len(named):
        raise ValueError("each of evals needs a name of its own")
    return [(rows, name) for rows, name in named]


def train(
    params: _params.Params | None,
    dtrain: Dataset,
    num_boost_round: int | None = None,
    *,
    evals: Sequence[Dataset | tuple[Dataset, str]] | None = None,
    obj: Objective | None = None,
    custom_metric: Metric | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: History | None = None,
    verbose_eval: bool | int = False,
    init_model: Booster | ModelFile | None = None,
    callbacks: Sequence[TrainingCallback] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    comm: Any = None,
) -> Booster:
    """Train boosted trees.

    Args:
        params: Those of docs/trees.md, and `device`, `n_jobs` and `verbosity`.
        dtrain: The rows to learn from.
        num_boost_round: By default `params["n_estimators"]`, or 100.
        evals: Data sets to score after each round, each with or without a name.
        obj: `obj(margins, dtrain)` gives the gradients and hessians, with any weights applied.
        custom_metric: `custom_metric(predictions, data)` gives `(name, score)` or a list of
            those. With `obj` it gets margins.
        maximize: Whether a higher score is better. By default the metric's name tells.
        early_stopping_rounds: Stop when the last metric of the last of `evals` has not improved
            for so many rounds. The model then ends at its best round.
        evals_result: Receives the scores, as `[data][metric][round]`.
        verbose_eval: Print the scores of every round, or of every so many.
        init_model: A model to add rounds to. It is not changed.
        callbacks: See `lineal.callback`.
        checkpoint: A file that is saved as rounds finish. The same training resumes from it.
        comm: An mpi4py communicator. Each rank gives its own rows, and gets the model of all.
    """
    ranks = Ranks.of(comm)
    with ranks.together("return the model"):
        if not isinstance(dtrain, Dataset):
            raise TypeError(f"dtrain must be a lineal.Dataset, not {type(dtrain).__name__}")
        booster = init_model.copy() if isinstance(init_model, Booster) else Booster(init_model)
        for name in ("best_iteration", "best_score"):
            booster._edits.pop(name, None)
        booster.params = _params.as_dict(params)
        rounds, patience = take_counts(booster.params, num_boost_round, early_stopping_rounds)
        if init_model is None:
            imply_objective(booster.params)
        listeners = list(callbacks or ())
        if verbose_eval:
            listeners.append(EvaluationMonitor(period=int(verbose_eval)))

        task = Task(dtrain, name_evals(evals), obj, custom_metric, checkpoint, ranks)
        with Fit(booster, task) as fit:
            if listeners or custom_metric or (patience and maximize is not None):
                if patience:
                    listeners.append(EarlyStopping(patience, maximize=maximize, save_best=True))
                booster = run_rounds(fit, booster, rounds, listeners)
            else:
                fit.run(rounds, patience)
    if evals_result is not None:
        evals_result.clear()
        evals_result.update(fit.history)
    return booster


def score_margins(params: dict[str, Any], rows: Dataset, margins: Floats) -> dict[str, float]:
    """The library's metrics of those margins, from a round that adds nothing to them."""
    targets: dict[str, Any] = {
        "label": rows.get_label(),
        "weight": rows.get_weight(),
        "group": rows.get_group(),
    }
    given = {key: array for key, array in targets.items() if len(array)}
    blank = Dataset(np.zeros((len(margins), 1), np.float32), base_margin=margins, **given)
    history: History = {}
    idle = {**params, "learning_rate": 0, "device": "cpu"}
    train(idle, blank, 1, evals=[(blank, "rows")], evals_result=history)
    return {metric: scores[0] for metric, scores in history["rows"].items()}
