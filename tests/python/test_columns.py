"""Which column of a table is which feature."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import dataset as arrow_dataset
from scipy import sparse

import lineal

from .samples import saved, table

pl = pytest.importorskip("polars")

X, Y = table(cols=3)
KINDS = np.arange(len(Y)) % 5
Y = Y + 3 * (KINDS == 2)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=np.array(list("vwxyz"))[KINDS])
SHUFFLED = FRAME.assign(extra=1.0)[["kind", "extra", "c", "a", "b"]]


def scores(rows, held_out):
    history = {}
    lineal.train({}, rows, 3, evals=[held_out], evals_result=history)
    return history


@pytest.mark.parametrize(
    "form",
    [pd.DataFrame, pa.table, pl.from_pandas, lambda x: [x[:0], x[:99], x[:0], x[99:]]],
    ids=["pandas", "arrow", "polars", "batches"],
)
def test_a_validation_sets_columns_are_matched_by_name(form):
    rows = lineal.Dataset(FRAME, Y)
    assert scores(rows, lineal.Dataset(form(SHUFFLED), Y)) == scores(rows, rows)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, sparse.csc_matrix])
def test_names_and_types_that_are_given_move_with_their_columns(form):
    cells = np.column_stack([X, KINDS])
    rows = lineal.Dataset(cells, Y, feature_names=list("abck"), feature_types=list("qqqc"))
    backwards = lineal.Dataset(
        form(cells[:, ::-1]), Y, feature_names=list("kcba"), feature_types=list("cqqq")
    )
    assert scores(rows, backwards) == scores(rows, rows)


def test_a_validation_set_must_have_every_column():
    sets = [(FRAME, Y), (FRAME.rename(columns={"b": "z"}), Y)]
    with pytest.raises(ValueError, match="validation set 2 has no column 'b'"):
        lineal.Regressor().fit(FRAME, Y, eval_set=sets)


def test_an_index_that_pandas_has_stored_is_no_feature(tmp_path):
    indexed = FRAME.set_axis(np.argsort(np.argsort(Y)))  # which would give the labels away
    indexed.to_parquet(path := tmp_path / "rows.parquet")
    model = lineal.Regressor(n_estimators=2)
    want = saved(model.fit(FRAME, Y))
    for stored in (pa.table(indexed), pl.read_parquet(path), arrow_dataset.dataset(path)):
        assert saved(model.fit(stored, Y)) == want
