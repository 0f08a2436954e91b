"""What a search found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Candidate:
    """A line of a search's table. `scores` and `rounds` have an entry for each fold."""

    rank: int
    mean: float
    deviation: float
    params: dict[str, Any]
    scores: tuple[float, ...]
    rounds: tuple[int, ...]


@dataclass(eq=False, repr=False)
class SearchResult:
    """Its names are those of `GridSearchCV`, where that has one. Print it for a ranked table.

    Attributes:
        candidates_: In the order of the grid, or of the draws.
        best_index_: Among those; the first of equals.
        best_rounds_: The mean of the best candidate's rounds in the folds, which the refit grows.
        scoring_: The name of the score.
        higher_is_better_: False for an error, such as "rmse".
        out_of_fold_: The best candidate's value, or probabilities, for each row, from the fold that
            held it out: the mean if several did, and NaN if none.
    """

    __module__ = "lineal"  # for pickles

    candidates_: list[Candidate]
    best_index_: int
    best_rounds_: int
    scoring_: str
    higher_is_better_: bool
    out_of_fold_: NDArray[np.float32]
    _refit: Any = None

    def __getstate__(self) -> dict[str, Any]:
        """So that a pickle names no private module."""
        return {**vars(self), "candidates_": [vars(each) for each in self.candidates_]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, candidates_=[Candidate(**each) for each in state["candidates_"]])

    @property
    def table_(self) -> list[Candidate]:
        """Best first. `pandas.DataFrame` takes it."""
        return sorted(self.candidates_, key=lambda candidate: candidate.rank)

    @property
    def best_params_(self) -> dict[str, Any]:
        return self.candidates_[self.best_index_].params

    @property
    def best_score_(self) -> float:
        return self.candidates_[self.best_index_].mean

    @property
    def best_estimator_(self) -> Any:
        if self._refit is None:
            raise AttributeError("there is no best estimator, since the search had refit=False")
        return self._refit

    @property
    def n_splits_(self) -> int:
        return len(self.candidates_[0].scores)

    @property
    def cv_results_(self) -> dict[str, Any]:
        """A column for each parameter and figure."""
        rows = self.candidates_
        columns: dict[str, Any] = {"params": [row.params for row in rows]}
        for key in dict.fromkeys(key for row in rows for key in row.params):
            values = np.fromiter((row.params.get(key) for row in rows), object, len(rows))
            columns[f"param_{key}"] = masked = values.view(np.ma.MaskedArray)
            masked.mask = [key not in row.params for row in rows]
        for fold in range(self.n_splits_):
            columns[f"split{fold}_test_score"] = np.array([row.scores[fold] for row in rows])
            columns[f"split{fold}_rounds"] = np.array([row.rounds[fold] for row in rows])
        columns["mean_test_score"] = np.array([row.mean for row in rows])
        columns["std_test_score"] = np.array([row.deviation for row in rows])
        columns["rank_test_score"] = np.array([row.rank for row in rows])
        return columns

    def predict(self, X: Any, **options: Any) -> Any:
        return self.best_estimator_.predict(X, **options)

    def predict_proba(self, X: Any, **options: Any) -> Any:
        return self.best_estimator_.predict_proba(X, **options)

    def __repr__(self) -> str:
        return f"<SearchResult: {self.scoring_} {self.best_score_:.6g} with {self.best_params_}>"

    def __str__(self) -> str:
        lines = [f"rank {self.scoring_:>12}    deviation rounds  parameters"]
        for row in self.table_:
            rounds = int(np.mean(row.rounds) + 0.5)
            params = " ".join(f"{key}={value}" for key, value in row.params.items())
            lines.append(
                f"{row.rank:4} {row.mean:12.6g} {row.deviation:12.3g} {rounds:6}  {params}"
            )
        return "\n".join(lines)
