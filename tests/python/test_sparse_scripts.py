"""SciPy's matrices go into a script and come out of it without becoming dense."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lineal


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_matrix_too_large_to_be_dense_goes_in_and_comes_out(form):
    rng = np.random.default_rng(1)
    rows, cols = rng.integers(0, 300_000, (2, 5000))
    x = form(sparse.coo_array((rng.normal(size=5000), (rows, cols)), shape=(300_000, 400_000)))
    script = "G = t(X) %*% X; s = rowSums(X)"
    out = lineal.run(script, {"X": x}, "s", sparse_outputs="G")
    assert abs(out["G"] - x.T @ x).max() < 1e-12
    assert out["G"].nnz == (x.T @ x).nnz
    assert_allclose(out["s"][:, 0], x @ np.ones(400_000), atol=1e-12)


def test_an_outputs_type_does_not_depend_on_how_it_was_stored():
    script = 'A = diag(seq(1, 2100)); B = matrix("0 1 2 0", 2, 2); E = matrix(0, 0, 3)'
    out = lineal.run(script, outputs="A", sparse_outputs=["B", "E"])
    assert_array_equal(out["A"], np.diag(np.arange(1, 2101)))
    assert_array_equal(out["B"].toarray(), [[0, 1], [2, 0]])
    assert out["E"].shape == (0, 3)


def test_repeated_entries_add_up_and_stored_zeros_go():
    x = sparse.csr_array(([1, 2, 0, 4], [2, 0, 1, 2], [0, 4, 4]), shape=(2, 3))
    y = lineal.run("Y = X", {"X": x}, sparse_outputs="Y")["Y"]
    assert (y.data.tolist(), y.indices.tolist()) == ([2, 5], [0, 2])
    assert x.nnz == 4


def test_what_is_no_sparse_matrix_is_named():
    x = sparse.csr_array(np.eye(3))
    x.indices[1] = 7
    with pytest.raises(ValueError, match="row 1 of the matrix X has the index 7"):
        lineal.run("s = sum(X)", {"X": x})
    with pytest.raises(Exception, match="s is a scalar"):
        lineal.run("s = 1", sparse_outputs="s")
