"""The same numbers give the same model, in whatever form they come."""

import decimal
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import lineal

from .samples import cold, saved, table, trained

_, Y = table()
X = np.random.default_rng(0).integers(0, 9, (len(Y), 4)).astype(np.float32)  # exact in every type
Y = Y + X[:, 0] * X[:, 3]
HOLES = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
NAMES = list("abcd")
WORDS = np.array(["ash", "elm", "fir", "oak", "yew", "åsp", "", "ivy", None], object)[
    X[:, 0].astype(int)
]


def assert_same(data, plain, **arguments):
    """Each fit is cold, or a right key would hide wrong bins."""
    want = cold(lambda: trained(plain, Y, **arguments))
    assert saved(cold(lambda: trained(data, Y, **arguments))) == saved(want)
    assert_array_equal(want.predict(data), want.predict(plain))


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def polars():
    return pytest.importorskip("polars")


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


LAYOUTS = {
    "fortran": np.asfortranarray,
    "every other column": lambda x: x.repeat(2, 1)[:, ::2],
    "every other row": lambda x: x.repeat(2, 0)[::2],
    "backwards": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "tuples": lambda x: [tuple(row) for row in x],
    "masked": lambda x: np.ma.masked_array(np.nan_to_num(x), np.isnan(x)),
    "objects": lambda x: np.where(np.isnan(x), None, x),
    "dlpack": OnlyDLPack,
    "numbered frame": pd.DataFrame,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    assert_same(LAYOUTS[layout](HOLES), HOLES)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [*"bBhHiIlLefdg", ">f4", ">i2"])
def test_numeric_types(dtype, order):
    assert_same(X.astype(dtype, order), X)


def test_booleans_and_repeated_rows():
    assert_same(X > 4, (X > 4).astype(np.float32))
    assert_same(np.broadcast_to(X[:, :1], X.shape), X[:, :1].repeat(4, 1))


def test_float_rows_are_not_copied():
    x, y = table(20_000, 20)
    model = trained(x[:100], y[:100])
    lineal.configure(threads=1)  # new statistics
    for rows in (x[::2], x, x.astype(float)):
        tracemalloc.start()
        model.predict(rows)
        copied_by_python = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert copied_by_python + lineal.stats()["cpu"]["peak_bytes"] < rows.nbytes / 2


@pytest.mark.parametrize(
    "kind", ["csr_matrix", "csr_array", "csc_array", "coo_array", "lil_matrix"]
)
@pytest.mark.parametrize("dtype", ["f4", "f8", "i1"])
def test_sparse(kind, dtype):
    assert_same(getattr(sparse, kind)(X.astype(dtype)), X)


def test_sparse_entries_may_repeat_and_be_out_of_order():
    indices = np.tile([3, 2, 1, 0, 3], len(X))
    values = np.column_stack([X[:, 3] - 1, X[:, 2::-1], np.ones(len(X))]).ravel()
    matrix = sparse.csr_array((values, indices, np.arange(len(X) + 1) * 5), X.shape)
    assert_same(matrix, X)
    assert matrix.nnz == 5 * len(X)


def test_a_missing_value_of_ones_own():
    marked = np.nan_to_num(HOLES, nan=-999)
    model = lineal.Regressor(n_estimators=3, missing=-999).fit(marked, Y)
    want = lineal.Regressor(n_estimators=3).fit(HOLES, Y).predict(HOLES)
    assert_array_equal(model.predict(marked), want)
    assert_array_equal(model.get_booster().predict(marked), want)


NUMBERS = pd.DataFrame(HOLES, columns=NAMES)
TABLES = {
    "nullable": lambda: NUMBERS.astype(
        {"a": "Int8", "b": "UInt64", "c": "Float32", "d": "Float64"}
    ),
    "arrow types": lambda: NUMBERS.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda: NUMBERS.astype(object).where(NUMBERS.notna(), None),
    "decimals": lambda: NUMBERS.map(
        lambda cell: None if np.isnan(cell) else decimal.Decimal(int(cell))
    ),
    "other index": lambda: NUMBERS.set_axis(np.arange(len(X))[::-1] % 7),
    "arrow": lambda: pa.table(NUMBERS),
    "arrow batch": lambda: pa.RecordBatch.from_pandas(NUMBERS.astype("Int16")),
    "arrow chunks": lambda: pa.concat_tables(
        pa.table(NUMBERS)[a:b] for a, b in ((0, 13), (13, 13), (13, 300))
    ),
    "polars": lambda: polars().from_arrow(pa.table(NUMBERS.astype("Int32"))),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_of_numbers(kind):
    assert_same(TABLES[kind](), NUMBERS)


TEXT = pd.DataFrame({"tree": pd.Series(WORDS, dtype=object), "d": X[:, 3]})
BACKWARDS = pd.CategoricalDtype(["unused", *sorted(set(WORDS) - {None}, reverse=True)])
TEXTS = {
    "string": lambda: TEXT.astype({"tree": "string"}),
    "arrow string": lambda: TEXT.astype({"tree": pd.ArrowDtype(pa.string())}),
    "category": lambda: TEXT.astype({"tree": "category"}),
    "reordered category": lambda: TEXT.astype({"tree": BACKWARDS}),
    "arrow": lambda: pa.table(TEXT),
    "arrow dictionary": lambda: pa.table(TEXT.astype({"tree": BACKWARDS})),
    "frame of a dictionary": lambda: TEXTS["arrow dictionary"]().to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars": lambda: polars().from_arrow(pa.table(TEXT)),
    "polars category": lambda: TEXTS["polars"]().cast({"tree": polars().Categorical}),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_tables_with_text(kind):
    assert_same(TEXTS[kind](), TEXT)


def test_prediction_matches_columns_and_categories_by_name():
    model = lineal.Regressor(n_estimators=3).fit(TEXT, Y)
    want = model.predict(TEXT)
    assert_array_equal(model.predict(TEXT[["d", "tree"]].assign(extra=1)), want)
    assert_array_equal(model.predict(TEXT[17:19]), want[17:19])
    absent = model.predict(pd.DataFrame({"tree": [None], "d": [1]}))
    assert model.predict(pd.DataFrame({"tree": ["unseen"], "d": [1]})) == absent
    with pytest.raises(ValueError, match="'tree'"):
        model.predict(TEXT[["d"]])


def test_marked_numbers_are_categories():
    marked = trained(X, Y, feature_types=list("cqqq"), feature_names=NAMES)
    frame = pd.DataFrame(X, columns=NAMES).astype({"a": int}).astype({"a": "category"})
    assert marked.feature_types == list("cqqq")
    assert_array_equal(marked.predict(X), trained(frame, Y).predict(frame))


@pytest.mark.parametrize(
    "form", [list, pd.Series, pa.array, lambda y: y[:, None], lambda y: y.astype("g")]
)
def test_labels_and_weights_in_any_form(form):
    want = trained(X, Y, weight=X[:, 1])
    assert saved(trained(X, form(Y), weight=form(X[:, 1]))) == saved(want)


@pytest.mark.parametrize("data", [X, TEXT, pa.table(TEXT), sparse.coo_array(X)], ids=type)
def test_slices_and_pickles_of_a_data_set(data):
    rows = lineal.Dataset(data, Y, weight=X[:, 1], group=[100] * 3)
    part = pickle.loads(pickle.dumps(rows.slice([5, 3, 250])))
    assert_array_equal(part.get_label(), Y[[5, 3, 250]])
    assert list(part.get_group()) == [2, 1]
    model = lineal.train({}, rows, 2)
    assert_array_equal(model.predict(part), model.predict(data)[[5, 3, 250]])


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (X[:, 0], {}, r"2D table, but their shape is \(300,\)"),
        (X.astype(complex), {}, "must be real numbers"),
        (np.full(X.shape, "a"), {}, "features must be numbers"),
        (NUMBERS.assign(when=pd.Timestamp(0)), {}, "column 'when' holds datetime"),
        (pa.table({"many": [[1]] * 300}), {}, "many"),
        (NUMBERS.set_axis(list("abca"), axis=1), {}, "several features are named 'a'"),
        (NUMBERS.assign(many=[[1]] * 300), {}, "column 'many' cannot be a feature"),
        (NUMBERS.assign(word="a\0b"), {}, "column 'word' .* NUL"),
        ({"a": X[:, 0]}, {}, "table or a source of batches, not dict"),
        (NUMBERS, {"label": "a"}, "label is 'a', but only a source of batches"),
        ("rows.csv", {}, "not the path 'rows.csv'"),
        (X, {"label": np.where(np.arange(300) == 41, np.nan, Y)}, "row 42"),
        (X, {"weight": np.where(np.arange(300) == 8, -1, 1)}, "row 9"),
        (X, {"weight": [1, 2]}, "weights have 2 rows, but the features have 300"),
        (X, {"group": [100, 100]}, "groups have 200 rows"),
        (X, {"feature_types": "x"}, "type of feature 0 must be 'c' or 'q'"),
        (X - 0.5, {"feature_types": "c"}, "column 1"),
        (X[:0], {"label": []}, "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(data, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        trained(data, **{"label": Y, **arguments})
