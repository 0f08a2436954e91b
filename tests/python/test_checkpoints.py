"""A fit that is stopped goes on from its checkpoint."""

import numpy as np
import pytest

import lineal
from lineal import callback

from .samples import SAMPLED, activity, cold, saved, table

X, Y = table()
ROWS = lineal.Dataset(X, Y)


class Interruption(callback.TrainingCallback):
    def after_iteration(self, model, epoch, evals_log):
        if epoch == 3:
            raise KeyboardInterrupt


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.saved"


def test_an_interrupted_training_resumes_to_the_same_model(path):
    with pytest.raises(KeyboardInterrupt):
        lineal.train(SAMPLED, ROWS, 9, callbacks=[Interruption()], checkpoint=path)
    before = activity("boost")
    cold(lambda: lineal.train(SAMPLED, ROWS, 4, checkpoint=path))
    assert list(activity("boost")) == list(before)  # the file had all four rounds

    batches = lineal.Dataset([(X[:70], Y[:70]), (X[70:], Y[70:])])
    resumed = cold(lambda: lineal.train(SAMPLED, batches, 9, checkpoint=str(path)))
    assert saved(resumed) == saved(cold(lambda: lineal.train(SAMPLED, ROWS, 9)))


@pytest.mark.parametrize("kind", [lineal.Regressor, lineal.Classifier, lineal.Ranker])
def test_an_estimator_leaves_the_checkpoint_of_other_data_alone(kind, path):
    queries = {"qid": np.arange(len(Y)) // 10} if kind is lineal.Ranker else {}
    kind(n_estimators=2).fit(X, Y > 0, checkpoint=path, **queries)
    content = path.read_bytes()
    with pytest.raises(ValueError, match="a training on other data"):
        kind(n_estimators=3).fit(X, Y > 1, checkpoint=path, **queries)
    assert path.read_bytes() == content


def test_what_a_checkpoint_cannot_follow(path):
    with pytest.raises(ValueError, match="a custom objective"):
        lineal.train({}, ROWS, 2, obj=lambda m, _: (m - Y, np.ones_like(m)), checkpoint=path)
    schedule = callback.LearningRateScheduler([0.3, 0.1])
    with pytest.raises(ValueError, match="parameters or data that change"):
        lineal.train({}, ROWS, 2, callbacks=[schedule], checkpoint=path)
    with pytest.raises(ValueError, match="must be a plain file"):
        lineal.train({}, ROWS, 2, checkpoint="/dev/null")
    with pytest.raises(OSError, match=str(path.parent)):
        lineal.train({}, ROWS, 2, checkpoint=path.parent)
