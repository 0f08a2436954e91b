"""Rows that come in batches give the model that the whole table does."""

import threading
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyarrow import dataset as arrow_dataset
from pyarrow import parquet
from scipy import sparse

import lineal

from .samples import SAMPLED, cold, saved, table, trained

X, Y = table()
WEIGHTS = 1 + np.arange(len(Y)) % 3
CLASSES = np.array(["low", "mid", "top"])[np.digitize(Y, [-1, 1])]
FRAME = pd.DataFrame(X, columns=list("abcde")).assign(kind=CLASSES[::-1])
UNEVEN = [slice(*ends) for ends in pairwise([0, 0, 1, 94, 94, 101, 300, 300])]


class Again:
    def __init__(self, make):
        self.make, self.passes = make, 0

    def __iter__(self):
        self.passes += 1
        return (self.make(rows) for rows in UNEVEN)


class DataIter:
    def __init__(self):
        self.place = 0

    def next(self, input_data):
        if self.place == len(UNEVEN):
            return False
        rows, self.place = UNEVEN[self.place], self.place + 1
        input_data(data=X[rows], label=Y[rows], weight=WEIGHTS[rows])
        return True

    def reset(self):
        self.place = 0


def triple(rows):
    return X[rows], Y[rows], WEIGHTS[rows]


def in_one_buffer():
    buffer = np.empty_like(X)
    for rows in UNEVEN:
        part = buffer[: rows.stop - rows.start]
        part[:] = X[rows]
        yield part, Y[rows], WEIGHTS[rows]


def mixed(rows):
    form = (sparse.csr_array, np.asfortranarray, lambda x: x.astype(float))[rows.stop % 3]
    return form(X[rows]), Y[rows], WEIGHTS[rows]


SOURCES = {
    "list": lambda: list(map(triple, UNEVEN)),
    "lists": lambda: Again(lambda rows: list(triple(rows))),
    "dicts": lambda: Again(
        lambda rows: {"data": X[rows], "label": Y[rows], "weight": WEIGHTS[rows]}
    ),
    "data sets": lambda: Again(lambda rows: lineal.Dataset(X[rows], Y[rows], weight=WEIGHTS[rows])),
    "single rows": lambda: [triple(slice(row, row + 1)) for row in range(len(Y))],
    "mixed forms": lambda: Again(mixed),
    "generator": in_one_buffer,
    "DataIter": DataIter,
}


@pytest.mark.parametrize("kind", SOURCES)
def test_sources(kind):
    want = trained(X, Y, weight=WEIGHTS)
    assert saved(cold(lambda: trained(SOURCES[kind]()))) == saved(want)
    assert_array_equal(want.predict(SOURCES[kind]()), want.predict(X))


def test_labels_may_be_whole_while_features_come_in_batches():
    features = Again(X.__getitem__)
    assert saved(cold(lambda: trained(features, Y, weight=WEIGHTS))) == saved(
        trained(X, Y, weight=WEIGHTS)
    )
    for labels in (Y[:200], np.append(Y, 1)):
        with pytest.raises(ValueError, match=f"labels have {len(labels)} rows, but .* have 300"):
            trained(features, labels)


def test_a_data_set_of_batches_answers_by_a_pass():
    rows = lineal.Dataset(DataIter())
    assert (rows.num_row(), rows.num_col(), len(rows.get_base_margin())) == (300, 5, 0)
    assert_array_equal(rows.get_label(), Y)


def test_each_batch_has_categories_of_its_own():
    frame = FRAME.astype({"kind": object})
    frame.loc[94:100, "kind"] = None  # all of a batch, which then has no type
    source = Again(lambda rows: (frame[rows], Y[rows]))
    assert saved(cold(lambda: trained(source))) == saved(trained(frame, Y))


@pytest.mark.parametrize("ids", [np.arange(300) // 20, (np.arange(300) // 20).astype(str)])
def test_queries_may_span_batches(ids):
    grades = np.digitize(Y, [-1, 1])
    want = saved(lineal.Ranker(n_estimators=3).fit(X, grades, qid=ids))
    source = Again(lambda rows: {"data": X[rows], "label": grades[rows], "qid": ids[rows]})
    assert saved(cold(lambda: lineal.Ranker(n_estimators=3).fit(source))) == want
    assert list(lineal.Dataset(source).get_group()) == [20] * 15
    bare = Again(X.__getitem__)
    assert saved(cold(lambda: lineal.Ranker(n_estimators=3).fit(bare, grades, qid=ids))) == want


def test_validation_and_early_stopping_on_batches():
    x, y = table(seed=1)
    model = lineal.Regressor(early_stopping_rounds=2)
    want = saved(model.fit(X, Y, eval_set=[(x, y)])), model.evals_result()
    lineal.clear_cache()
    held_out = lineal.Dataset(Again(lambda rows: (x[rows], y[rows])))
    model.fit(Again(lambda rows: (X[rows], Y[rows])), eval_set=[held_out])
    assert (saved(model), model.evals_result()) == want


@pytest.fixture
def folder(tmp_path):
    whole = pa.table(FRAME.assign(label=CLASSES, w=WEIGHTS))
    for number, rows in enumerate(UNEVEN):
        parquet.write_table(whole[rows], tmp_path / f"part{number}.parquet", row_group_size=64)
    return tmp_path


ARROW = {
    "data set": arrow_dataset.dataset,
    "scanner": lambda folder: arrow_dataset.dataset(folder).scanner(batch_size=17),
    "frames": lambda folder: [pd.read_parquet(path) for path in sorted(folder.iterdir())],
}


@pytest.mark.parametrize("kind", ARROW)
def test_a_classifier_on_parquet(kind, folder):
    want = lineal.Classifier(n_estimators=3).fit(FRAME, CLASSES, WEIGHTS)
    source = ARROW[kind](folder)
    model = cold(lambda: lineal.Classifier(n_estimators=3).fit(source, "label", sample_weight="w"))
    assert saved(model) == saved(want)
    assert_array_equal(model.predict(source), want.predict(FRAME))


def test_a_parquet_file_and_a_stream(tmp_path):
    whole = pa.table(FRAME.assign(y=Y))
    parquet.write_table(whole, tmp_path / "rows.parquet", row_group_size=70)
    for source in (parquet.ParquetFile(tmp_path / "rows.parquet"), whole.to_reader(70)):
        assert saved(cold(lambda source=source: trained(source, "y"))) == saved(trained(FRAME, Y))
    with pytest.raises(ValueError, match="no column 'price' for the label; it has a, b, c"):
        lineal.Dataset(whole.to_reader(), "price")


@pytest.mark.parametrize("form", ["mapped", "mapped columns", "frame"])
def test_a_table_beyond_the_budget_is_never_copied_whole(form, tmp_path):
    x, y = table(40_000, 80)
    params = {**SAMPLED, "max_bin": 16}
    want = trained(x, y, params, 2)
    predictions = want.predict(x)
    np.save(tmp_path / "x.npy", np.asfortranarray(x) if form == "mapped columns" else x)
    data = pd.DataFrame(x) if form == "frame" else np.load(tmp_path / "x.npy", mmap_mode="r")
    lineal.configure(memory="12M")
    assert saved(trained(data, y, params, 2)) == saved(want)
    assert_array_equal(want.predict(data), predictions)
    assert lineal.stats()["cpu"]["peak_bytes"] <= 12 << 20 < x.nbytes


@pytest.mark.parametrize("what", ["cell", "label", "rows"])
def test_a_source_that_changes_between_passes_is_an_error(what):
    def make(rows):
        x, y = X[rows].copy(), Y[rows].copy()
        if rows.start == 101 and what == "rows":
            return x[source.passes :], y[source.passes :]
        if rows.start == 101:
            (x[5] if what == "cell" else y)[2] = source.passes
        return x, y

    source = Again(make)
    with pytest.raises(ValueError, match="pass"):
        cold(lambda: trained(source))


def test_an_iterator_serves_once_and_says_so():
    rows = lineal.Dataset(in_one_buffer())
    with pytest.raises(ValueError, match="an iterator gives just one"):
        rows.get_label()
    assert saved(lineal.train(SAMPLED, rows, 4)) == saved(trained(X, Y, weight=WEIGHTS))
    with pytest.raises(ValueError, match="has been read already"):
        lineal.train(SAMPLED, rows, 4)


def test_a_source_runs_on_the_callers_thread_and_its_exception_arrives_whole():
    threads = set()

    def make(rows):
        threads.add(threading.current_thread())
        if rows.start == 101:
            raise ConnectionError("mine")
        return triple(rows)

    with pytest.raises(ConnectionError, match=r"^mine$"):
        trained(Again(make))
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ((FRAME[["a"]], Y), "batch 3: its width is 1, but that of the first is 6"),
        ((FRAME[[*"bacde", "kind"]], Y), r"batch 3: its columns are \['b', 'a'"),
        ((FRAME, Y[:9]), "batch 3: the labels have 9 rows"),
        (FRAME, "batch 3: it has no labels"),
        ((FRAME, Y, WEIGHTS), "batch 3: it has weights"),
        ({"data": FRAME, "labels": Y}, "batch 3: it has 'labels', which is none of"),
        ((FRAME, np.where(np.arange(300) == 4, np.nan, Y)), "row 305"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_batch_is_named(last, message):
    with pytest.raises(ValueError, match=message):
        trained([(FRAME, Y), (FRAME[:0], Y[:0]), last])


def test_what_batches_cannot_do():
    rows = lineal.Dataset(DataIter())
    with pytest.raises(ValueError, match="has no rows"):
        lineal.Dataset([(X[:0], Y[:0])])
    with pytest.raises(ValueError, match="custom objective cannot train on batches"):
        lineal.train({}, rows, obj=lambda margins, _: (margins, margins))
    with pytest.raises(ValueError, match="custom metric cannot score batches"):
        lineal.train({}, rows, evals=[rows], custom_metric=lambda *_: ("zero", 0))
    with pytest.raises(ValueError, match="dealt into folds"):
        lineal.cv({}, rows)


def test_a_text_column_that_is_empty_at_first_needs_its_type():
    frame = pd.DataFrame({"x": X[:, 1], "kind": np.where(Y > 0, "up", "down")})
    frame.loc[:49, "kind"] = None
    batches = [(frame[:50].assign(kind=np.nan), Y[:50]), (frame[50:], Y[50:])]
    with pytest.raises(ValueError, match=r"batch 2: its column 'kind' is .* in feature_types"):
        trained(batches)
    assert saved(trained(batches, feature_types=["q", "c"])) == saved(trained(frame, Y))
