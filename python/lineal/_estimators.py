"""Boosted trees with scikit-learn's interface."""

import copy
import os
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lineal import _classes, _params
from lineal._arrays import as_numbers, is_instance, to_host
from lineal._booster import Booster, ModelFile
from lineal._dataset import Dataset, Floats
from lineal._estimator import Estimator
from lineal._fit import History
from lineal._ranks import Ranks
from lineal._sklearn import ClassifierMixin, RegressorMixin
from lineal._sources import blaming
from lineal._training import score_margins

AnyClassifier = TypeVar("AnyClassifier", bound="Classifier")
AnyRanker = TypeVar("AnyRanker", bound="Ranker")


def _weights(sample_weight: Any) -> NDArray[Any] | None:
    return None if sample_weight is None else as_numbers(sample_weight, "weights").ravel()


def _check_rows(labels: NDArray[Any], predictions: NDArray[Any]) -> None:
    if labels.size != predictions.size:
        raise ValueError(
            f"y has the shape {labels.shape}, but predictions have {predictions.shape}"
        )


class Regressor(RegressorMixin, Estimator):
    __module__ = "lineal"
    __doc__ = f"Boosted trees for a number, or for several columns of them.\n\n{Estimator.__doc__}"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        *,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
    ) -> NDArray[Any]:
        """The trees' float32 results as float64, which scikit-learn asks of a regressor."""
        given: dict[str, Any] = {"base_margin": base_margin, "iteration_range": iteration_range}
        return super().predict(X, output_margin, **given).astype(np.float64)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets."""
        labels, predictions = as_numbers(y, "labels").astype(np.float64), self.predict(X)
        _check_rows(labels, predictions)
        labels, weights = labels.reshape(predictions.shape), _weights(sample_weight)
        error = np.average((labels - predictions) ** 2, 0, weights)
        spread = np.average((labels - np.average(labels, 0, weights)) ** 2, 0, weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.mean(np.where(spread == 0, error == 0, 1 - error / spread)))


class Classifier(ClassifierMixin, Estimator):
    __module__ = "lineal"
    __doc__ = (
        "Boosted trees for classes of any type, or for several columns of 0 and 1.\n\n"
        f"{Estimator.__doc__}"
    )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)

    def _learn_labels(
        self, X: Any, y: Any, params: dict[str, Any], start: Booster | None, ranks: Ranks
    ) -> None:
        if start is not None:
            self.classes_ = _classes_of(start)
            # A model holds its classes as JSON, which has no dates or bytes.
            own = self.classes_ if y is None else _classes_of_all(_classes.as_array(y), ranks)
            if _classes.as_attribute(own) == start.attr(_classes.ATTRIBUTE) is not None:
                self.classes_ = own
            return
        labels = _classes.as_labels(_labels_of(X) if y is None else y)
        self.classes_ = _classes_of_all(labels, ranks)
        if labels.ndim == 2:
            if not set(self.classes_.tolist()) <= {0, 1}:
                raise ValueError("Unknown label type: a y of several columns must hold 0 and 1")
            self.classes_ = np.array([0, 1], labels.dtype)
        if len(self.classes_) < 2 and len(labels):
            raise ValueError(
                f"y has only one class, {self.classes_[0]}, but two or more are needed"
            )

        objective = _params.take(params, _params.OBJECTIVE)
        if len(self.classes_) > 2 and objective in (None, "binary:logistic"):
            objective = "multi:softprob"
        params["objective"] = objective or "binary:logistic"
        if params["objective"].startswith(("multi", "softmax")):
            if int(params.setdefault("num_class", len(self.classes_))) != len(self.classes_):
                raise ValueError(f"num_class is {params['num_class']}, but y has {self.n_classes_}")
        elif len(self.classes_) > 2:
            raise ValueError(f"{objective} is not for the {self.n_classes_} classes that y has")

    def _encode(self, y: Any) -> Any:
        return _classes.encode(_classes.as_array(y), self.classes_)

    def _dataset(self, X: Any, y: Any, **extras: Any) -> Dataset:
        rows = super()._dataset(X, y, **extras)
        if rows._comes_in_batches("label"):
            rows = copy.copy(rows)
            rows._relabel = self._encode
        elif rows is X and len(X.get_label()) and not _classes.are_codes(self.classes_):
            rows = copy.copy(X)
            rows.set_label(self._encode(X._exact_labels()))
        return rows

    def _adopt(self, booster: Booster, history: History | None = None) -> None:
        booster.set_attr(**{_classes.ATTRIBUTE: _classes.as_attribute(self.classes_)})
        super()._adopt(booster, history)

    def load_model(self: AnyClassifier, fname: ModelFile) -> AnyClassifier:
        booster = Booster(fname)
        self.classes_ = _classes_of(booster)
        self._adopt(booster)
        return self

    def predict_proba(
        self, X: Any, *, base_margin: Any = None, iteration_range: tuple[int, int] | None = None
    ) -> Floats:
        """A column for each of `classes_` or, if y had several columns, for each of those."""
        values = self._chances(X, base_margin, iteration_range)
        return np.column_stack([1 - values, values]) if values.ndim == 1 else values

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        *,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
    ) -> NDArray[Any]:
        if output_margin:
            return self._predict(X, "margin", base_margin, iteration_range)
        values = self._chances(X, base_margin, iteration_range)
        exclusive = self._booster._model.objective.startswith("multi:")
        return self.classes_.take(values.argmax(1) if exclusive else values > 0.5)

    def _chances(self, X: Any, base_margin: Any, rounds: tuple[int, int] | None) -> Floats:
        values = self._predict(X, "value", base_margin, rounds)
        if self._booster._model.objective == "binary:logitraw":
            np.exp(-np.logaddexp(0, -values), out=values)
        return values

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are wholly right."""
        labels, predictions = to_host(y), self.predict(X)
        _check_rows(labels, predictions)
        right = (labels.reshape(predictions.shape) == predictions).reshape(len(labels), -1)
        return float(np.average(right.all(1), weights=_weights(sample_weight)))


def _labels_of(rows: Dataset) -> NDArray[Any]:
    """Of batches, just enough of them to show the classes and the number of columns."""
    if not rows._comes_in_batches("label"):
        return rows._exact_labels()
    found = []
    for number, batch in enumerate(rows._spare_pass().read(), 1):
        if len(batch.get("label", ())):
            with blaming(number):
                labels = _classes.as_labels(batch["label"])
                found.append(np.tile(_classes.distinct(labels), (*labels.shape[1:], 1)).T)
    return np.concatenate(found)


def _classes_of_all(labels: NDArray[Any], ranks: Ranks) -> NDArray[Any]:
    own = _classes.distinct(labels)
    found = [each for each in ranks.meet("list the classes", own) if len(each)]
    return _classes.distinct(np.concatenate(found)) if found else own


def _classes_of(booster: Booster) -> NDArray[Any]:
    objective = booster._model.objective
    if not objective.startswith(("multi:", "binary:", "reg:logistic")):
        raise ValueError(f"a model for {objective} is not a classifier")
    count = booster._model.outputs if objective.startswith("multi:") else 2
    return _classes.from_attribute(booster.attr(_classes.ATTRIBUTE), count)


class Ranker(Estimator):
    __module__ = "lineal"
    __doc__ = f"Boosted trees that order the rows of each query.\n\n{Estimator.__doc__}"

    def fit(
        self: AnyRanker,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        group: Any = None,
        qid: Any = None,
        base_margin: Any = None,
        eval_set: Sequence[Any] | None = None,
        eval_group: Sequence[Any] | None = None,
        eval_qid: Sequence[Any] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        verbose: bool | int = False,
        init_model: Estimator | Booster | ModelFile | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        comm: Any = None,
    ) -> AnyRanker:
        """As `Regressor.fit`. Queries are given by their sizes (`group`), or by an id for each row
        (`qid`, or a pandas column of that name, which suits cross-validation)."""
        extras = {"weight": sample_weight, "base_margin": base_margin, "group": group, "qid": qid}
        eval_extras = {"weight": sample_weight_eval_set, "base_margin": base_margin_eval_set}
        eval_extras |= {"group": eval_group, "qid": eval_qid}
        return self._fit(
            (X, y), extras, eval_set, eval_extras, verbose, init_model, checkpoint, comm
        )

    def _learn_labels(
        self, X: Any, y: Any, params: dict[str, Any], start: Booster | None, ranks: Ranks
    ) -> None:
        if start is None:
            params["objective"] = _params.take(params, _params.OBJECTIVE) or "rank:ndcg"

    def _dataset(self, X: Any, y: Any, **extras: Any) -> Dataset:
        if is_instance(X, "pandas", "DataFrame") and "qid" in X.columns:
            if extras.get("group") is None and extras.get("qid") is None:
                extras["qid"] = X["qid"]
            X = X.drop(columns="qid")
        rows = super()._dataset(X, y, **extras)
        has_queries = {"group", "qid"} & {*rows._given, *rows._batch_keys}
        if (y is not None or rows._comes_in_batches("label")) and not has_queries:
            raise ValueError("a Ranker needs the queries of each data set, as group or as qid")
        return rows

    def score(self, X: Any, y: Any, *, group: Any = None, qid: Any = None) -> float:
        """The last named `eval_metric`, or else NDCG, averaged over the queries."""
        rows = self._dataset(X, y, group=group, qid=qid)
        metric = self._library_params().get("eval_metric", "ndcg")
        params = {"objective": "rank:pairwise", "eval_metric": metric}
        return list(score_margins(params, rows, self.predict(rows, True)).values())[-1]
