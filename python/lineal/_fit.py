"""The C library's trainer, run to the end or a round at a time."""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p, c_double, c_float, c_int, c_size_t, c_void_p
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lineal import _params
from lineal._arrays import as_numbers
from lineal._booster import Booster
from lineal._call import Call
from lineal._dataset import Dataset, Floats
from lineal._library import Handle, Text, fallible, function, maker
from lineal._model import Model
from lineal._ranks import Ranks

Objective = Callable[[Floats, Dataset], tuple[Any, Any]]
Metric = Callable[[Floats, Dataset], Any]
History = dict[str, dict[str, list[Any]]]

_DEFAULT_RATE = 0.3


class _Progress(ctypes.Structure):
    _fields_ = (
        ("round", c_int),
        ("rounds", c_int),
        ("set_count", c_int),
        ("metric_count", c_int),
        ("metrics", POINTER(c_char_p)),
        ("scores", POINTER(c_double)),
    )


_ProgressFunction = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(_Progress))
_ObjectiveFunction = ctypes.CFUNCTYPE(c_int, c_void_p, *[POINTER(c_float)] * 3)
_ScheduleFunction = ctypes.CFUNCTYPE(c_double, c_void_p, c_int)
_new = maker("lin_trainer_new", "lin_trainer_free", c_void_p)
_set = fallible("lin_trainer_set", c_void_p, Text, Text)
_add_validation = fallible("lin_trainer_add_validation", c_void_p, c_void_p)
_set_checkpoint = fallible("lin_trainer_set_checkpoint", c_void_p, Text)
_set_start = function("lin_trainer_set_start", None, c_void_p, c_void_p)
_set_progress = function("lin_trainer_set_progress", None, c_void_p, _ProgressFunction, c_void_p)
_set_objective = function("lin_trainer_set_objective", None, c_void_p, _ObjectiveFunction, c_void_p)
_set_schedule = function("lin_trainer_set_schedule", None, c_void_p, _ScheduleFunction, c_void_p)
_fit = maker("lin_trainer_fit", "lin_booster_free", c_void_p, c_void_p)
_outputs = function("lin_trainer_outputs", c_int, c_void_p)
_booster_so_far = maker("lin_trainer_booster", "lin_booster_free", c_void_p)
_predictions = fallible("lin_trainer_predictions", c_void_p, c_size_t, Text, c_void_p, c_size_t)


@dataclass
class Task:
    """What a fit learns from, and how it is scored."""

    rows: Dataset
    evals: Sequence[tuple[Dataset, str]] = ()
    objective: Objective | None = None
    metric: Metric | None = None
    checkpoint: str | os.PathLike[str] | None = None
    ranks: Ranks = field(default_factory=Ranks)


def new_trainer(call: Call, params: dict[str, Any]) -> Handle:
    trainer = _new(call, borrowed=call.context)
    for key, value in params.items():
        _set(trainer, key, _params.as_text(value))
    return trainer


class Fit:
    """Adds rounds to a booster, by its parameters. Use it in a `with` statement."""

    def __init__(self, booster: Booster, task: Task) -> None:
        if task.metric and any(rows._source for rows, _ in task.evals):
            raise ValueError("a custom metric cannot score batches")
        self.booster = booster
        self.history: History = {}
        self._task = task
        self._call: Call | None = None
        self._trainer: Handle | None = None
        self._callbacks: list[Any] = []  # C holds their addresses
        self._settings: Any = None  # with which C's fit began
        self._rate = _DEFAULT_RATE
        self._scheduled = False  # which keeps the trees out of the cache, so it waits for a change
        self._model: Model | None = None  # of the rounds so far, once it is known
        self._began = self._hides_metric = False

    def __enter__(self) -> "Fit":
        return self

    def __exit__(self, _kind: object, failure: BaseException | None, _trace: object) -> None:
        # Ending a paused fit waits for the other ranks, which are waiting for a meeting.
        if failure and not (self._call and self._call.is_in_library):
            self._task.ranks.report(failure)
        self._end()

    def run(self, rounds: int, patience: int | None = None) -> None:
        """All the rounds at once, with the library's early stopping and no custom metric."""
        self._begin({"n_estimators": rounds, "early_stopping_rounds": patience or 0}, False).wait()
        self._end()

    def step(self, rounds_left: int) -> None:
        """One round. C's fit goes on from the last, unless a callback has changed its terms."""
        settings, rate = self._read_settings()
        starts_schedule = self._began and rate != self._rate and not self._scheduled
        if self._call and (starts_schedule or settings != self._settings):
            if self._task.checkpoint is not None:
                raise ValueError("a checkpoint cannot follow parameters or data that change")
            self.finish()
        self._scheduled |= starts_schedule
        self._settings, self._rate = settings, rate
        rounds = self.booster.num_boosted_rounds()
        self._task.ranks.meet("add a round")
        call = self._call or self._begin({"n_estimators": rounds_left}, True)
        self._model = None
        call.wait()
        self.booster._trees, self.booster._growing_rounds = self._model_so_far, rounds + 1
        self._score_by_custom_metric()

    def finish(self) -> None:
        """Ends the steps, and gives the booster its trees."""
        if self._call:
            self._task.ranks.meet("stop")
            self._call.wait(go_on=False)
            self._end()
        elif not self._began:
            self.run(0)

    def _read_settings(self) -> tuple[Any, float]:
        params = dict(self.booster.params)
        rate = _params.take(params, _params.LEARNING_RATE)
        texts = [(key, _params.as_text(value)) for key, value in params.items()]
        revisions = [rows._revision for rows in self._data_sets()]
        return (sorted(texts), revisions), _DEFAULT_RATE if rate is None else float(rate)

    def _data_sets(self) -> list[Dataset]:
        return [self._task.rows, *(rows for rows, _ in self._task.evals)]

    def _match_columns(self, rows: Dataset) -> Dataset:
        names, own = self._task.rows.feature_names, set(rows.feature_names or ())
        for name in names if names and own else ():
            if name not in own:
                number = self._data_sets().index(rows)
                raise ValueError(
                    f"validation set {number} has no column '{name}', which the training set has"
                )
        return rows._with_columns(names)

    def _begin(self, counts: dict[str, int], stepping: bool) -> Call:
        params = dict(self.booster.params)
        self._hides_metric = _params.hides_default_metric(params)
        gpus = [rows._gpu for rows in self._data_sets() if rows._gpu is not None]
        if len(set(gpus)) > 1:
            raise ValueError(f"the data sets lie on different GPUs: {sorted(set(gpus))}")
        self._call = call = Call(
            **_params.take_options(params, self._task.rows._n_jobs),
            data_gpu=gpus[0] if gpus else None,
            ranks=self._task.ranks,
        )
        self._trainer = trainer = new_trainer(call, {**params, **counts})
        self._began = True
        if self._task.checkpoint is not None:
            _set_checkpoint(trainer, Path(self._task.checkpoint).expanduser().absolute())

        may_cut = not (self._task.objective or self._task.metric)  # those need whole tables
        opened = {
            rows: self._match_columns(rows)._open(call, may_cut)
            for rows in dict.fromkeys(self._data_sets())
        }
        self._model = None if self.booster._trees is None else self.booster._edited_model()
        trainer.attachments += [opened.values(), self._model]
        _set_start(trainer, self._model)
        for rows, _ in self._task.evals:
            _add_validation(trainer, opened[rows])
        if stepping or self._task.evals:
            self._callbacks.append(_ProgressFunction(partial(self._after_round, call, stepping)))
            _set_progress(trainer, self._callbacks[-1], None)
        if self._task.objective:
            self._callbacks.append(_ObjectiveFunction(partial(self._ask_objective, call)))
            _set_objective(trainer, self._callbacks[-1], None)
        if self._scheduled:
            self._callbacks.append(_ScheduleFunction(lambda *_: self._rate))
            _set_schedule(trainer, self._callbacks[-1], None)

        def work() -> None:
            self.booster._trees = Model(_fit(trainer, opened[self._task.rows]))

        self._task.ranks.meet("train")
        call.start(work)
        return call

    def _end(self) -> None:
        if self._call:
            self._call.close()
            self._trainer = None
        if callable(self.booster._trees):  # the fit failed
            self.booster._trees = self._model
        self._call = None
        self._callbacks.clear()

    def _model_so_far(self) -> Model:
        self._model = self._model or Model(_booster_so_far(self._trainer))
        return self._model

    def _shape(self, rows: Dataset) -> tuple[int, ...]:
        outputs = _outputs(self._trainer)
        return (rows.num_row(), outputs) if outputs > 1 else (rows.num_row(),)

    # ---- Scores ----

    def _record(self, data_name: str, metric: str, score: float) -> None:
        self.history.setdefault(data_name, {}).setdefault(metric, []).append(score)

    def _after_round(self, call: Call, stepping: bool, _user: int, pointer: Any) -> bool:
        progress = pointer.contents
        metrics = [name.decode() for name in progress.metrics[: progress.metric_count]]
        for place, (_, name) in enumerate(() if self._hides_metric else self._task.evals):
            for metric in dict.fromkeys(metrics):
                score = progress.scores[place * len(metrics) + metrics.index(metric)]
                self._record(name, metric, score)
        return stepping and not call.pause()

    def _score_by_custom_metric(self) -> None:
        if not self._task.metric:
            return
        kind = "margin" if self._task.objective else "value"
        for place, (rows, name) in enumerate(self._task.evals):
            values = np.empty(self._shape(rows), np.float32)
            _predictions(self._trainer, place, kind, values.ctypes.data, values.size)
            if kind == "value" and self.booster.params.get("objective") == "multi:softmax":
                values = values.argmax(1).astype(np.float32)
            for metric, score in named_scores(self._task.metric(values, rows)):
                self._record(name, metric, score)

    # ---- A custom objective ----

    def _ask_objective(self, call: Call, _: int, *pointers: Any) -> bool:
        return not call.relay(partial(self._fill_gradients, pointers))

    def _fill_gradients(self, pointers: Sequence[Any]) -> None:
        rows, objective = self._task.rows, self._task.objective
        assert objective
        shape = self._shape(rows)
        margins, *results = (np.ctypeslib.as_array(pointer, shape) for pointer in pointers)
        # A copy, since the objective may keep it for longer than C does.
        given = objective(margins.copy(), rows)
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise ValueError("a custom objective must return the gradients and the hessians")
        weights = rows.get_weight().reshape(-1, *[1] * (len(shape) - 1))
        for what, values, out in zip(("gradients", "hessians"), given, results, strict=True):
            array = as_numbers(values, what)
            if array.size != out.size or (array.ndim > 1 and len(array) != len(out)):
                raise ValueError(
                    f"the objective's {what} have the shape {array.shape}, not {shape}"
                )
            out[...] = array.reshape(shape)
            if not (finite := np.isfinite(out)).all():
                row = np.argwhere(~finite)[0, 0]
                raise ValueError(f"the objective's {what} are not finite in row {row + 1}")
            if len(weights):  # which the objective has applied, and C will apply again
                np.divide(out, weights, out=out, where=weights > 0)


def named_scores(result: Any) -> list[tuple[str, float]]:
    try:
        pairs = [result] if isinstance(result[0], str) else result
        return [(str(name), float(score)) for name, score in pairs]
    except (TypeError, ValueError, IndexError):
        raise ValueError(
            f"a custom metric must return (name, score) or a list of those, not {result!r:.80}"
        ) from None
