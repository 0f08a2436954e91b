"""The builtins of stdlib/ give their peers' recorded answers, and refuse what they cannot fit."""

import library
import pytest


@pytest.mark.parametrize("name", library.TOLERANCES)
def test_agrees_with_the_record(lineal, shared, name):
    printed = lineal.ok("--device", "cpu", *library.flags(name, shared, lineal.folder))
    library.assert_agree(name, library.shown(printed), library.recorded(name))


@pytest.mark.parametrize("name", ["linear", "svm", "preparing", "random"])
def test_agrees_with_the_record_on_a_device(lineal, shared, device, name):
    printed = lineal.ok("-gpu", "force", *library.flags(name, shared, lineal.folder))
    library.assert_agree(name, library.shown(printed), library.recorded(name))


DATA = "X = rand(rows=30, cols=3, seed=1); y = X[, 1] > 0.5; types = matrix(2, rows=1, cols=4);"


def test_lm_turns_to_conjugate_gradients_for_wide_data(lineal):
    script = """X = rand(rows=20, cols=1025, seed=1); y = rand(rows=20, cols=1, seed=2)
        print(max(abs(lmPredict(X, lm(X, y)) - y)) < 1e-5)"""
    lines = lineal.prints(script)
    assert (lines[0], lines[-1]) == ("Running the CG algorithm...", "TRUE")


def test_kmeans_repeats_with_a_seed_on_any_number_of_threads(lineal):
    script = DATA + "[C, Y] = kmeans(X=X, k=4, seed=3); print(toString(C, decimal=12))"
    assert lineal.prints(script, "--threads", 1) == lineal.prints(script, "--threads", 3)


def test_kmeans_with_fewer_distinct_rows_than_centres(lineal):
    script = """X = matrix("1 1 1 5 5 5", rows=6, cols=1); [C, Y] = kmeans(X=X, k=3, seed=1)
        print(sum(abs(toOneHot(Y, 3) %*% C - X)))"""
    assert lineal.prints(script) == ["0.0"]


def test_msvm_never_predicts_a_class_without_rows(lineal):
    script = (
        DATA + "[scores, Y] = msvmPredict(X - 0.5, msvm(X - 0.5, 2 * y + 1)); print(sum(Y == 2))"
    )
    assert lineal.prints(script) == ["0.0"]


def test_a_search_passes_over_a_loss_of_nan(lineal):
    script = """fit = function(Matrix[Double] X, Matrix[Double] y, Double a) return (Double B) {
          B = a
        }
        loss = function(Matrix[Double] X, Matrix[Double] y, Matrix[Double] B) return (Double l) {
          l = sqrt(as.scalar(B))
        }
        [B, best] = gridSearch(X=X, y=y, train="fit", predict="loss", numB=1, params=list("a"),
                               paramValues=list(matrix("4 2 -1", 3, 1)), verbose=FALSE)
        print(as.scalar(B) + " " + as.scalar(best))"""
    assert lineal.prints(DATA + script) == ["2.0 2"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("lm(X, y[1:5, ])", "X has 30 rows, but there are 5 targets"),
        ("lm(X, y, icpt=3)", "icpt must be 0, 1 or 2, not 3"),
        ("lmCG(X, X)", "lmCG needs one column of targets, not 3"),
        ("lmPredict(X, y)", "X has 3 columns, but the model has 30 coefficients"),
        ("l2svm(X, X[, 1])", "l2svm needs a column of two distinct labels"),
        ("msvm(X, y - 1)", "classes, which count from 1"),
        ("multiLogReg(X, y * 0 + 1)", "at least two classes"),
        ("glm(X, y, link=2)", "family 1 has no link 2"),
        ("glm(X, y - 1, vpow=1)", "no negative responses"),
        ("glm(X, y + 1, dfam=2)", "must have both yes and no"),
        ("kmeans(X, 31)", "cannot find 31 centres among 30 rows"),
        ("kmeans(X / 0 * 0, 2)", "X has cells that are NaN or infinite"),
        ("pca(X, 4)", "cannot take 4 components of 3 columns"),
        ("split(X, y, 1)", "f must be above 0 and below 1"),
        ("cvlm(X, y, 31)", "cannot cut 30 rows into 31 folds"),
        ("auc(y * 0, y)", "exactly two distinct labels"),
        ("confusionMatrix(y, y)", "classes count from 1"),
        ("pnmf(-X, 2)", "pnmf needs cells that are 0 or more"),
        ("decisionTree(X, y + 1, y)", "ctypes must be a row of 4 types"),
        ("randomForest(X, y - 1, types)", "y must be whole numbers from 1 on"),
        ("xgboost(X=X, y=y + 1, sml_type=2)", "y must be 0 or 1"),
    ],
)
def test_refuses(lineal, call, message):
    assert message in lineal.fails(f"{DATA} M = {call}; print(M)")
