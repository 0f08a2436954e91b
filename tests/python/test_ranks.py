"""`comm=`. One test starts this file as three ranks, on each of which every check runs."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import lineal

SAMPLED = {"n_estimators": 4, "max_depth": 3, "subsample": 0.7, "device": "cpu"}
ROWS = 600
SHARES = (slice(0, 140), slice(140, 140), slice(140, ROWS))


def samples():
    draw = np.random.default_rng(0)
    X = pd.DataFrame(draw.normal(size=(ROWS, 3)), columns=["a", "b", "c"])
    X["kind"] = pd.Categorical([f"k{draw.integers(2 + row // 100)}" for row in range(ROWS)])
    return X, (X["a"] + X["kind"].cat.codes % 2).to_numpy()


def raw(model):
    return (model if isinstance(model, lineal.Booster) else model.get_booster()).save_raw()


def check_classes_and_categories_are_of_all_ranks(comm, own):
    X, score = samples()
    y = np.where(score > 0.5, "high", "low")
    y[-40:] = "rare"
    mine = X[own].assign(kind=X["kind"][own].cat.remove_unused_categories())
    model = lineal.Classifier(**SAMPLED).fit(mine, y[own], eval_set=[(mine, y[own])], comm=comm)
    alone = lineal.Classifier(**SAMPLED).fit(X, y, eval_set=[(X, y)])
    assert list(model.classes_) == ["high", "low", "rare"]
    assert (raw(model), model.evals_result()) == (raw(alone), alone.evals_result())


def check_queries_are_each_ranks_own(comm, own):
    X, score = samples()
    y, qid = np.clip(score, 0, 3).astype(int), np.arange(ROWS) // 20
    model = lineal.Ranker(**SAMPLED).fit(X[own], y[own], qid=qid[own], comm=comm)
    assert raw(model) == raw(lineal.Ranker(**SAMPLED).fit(X, y, qid=qid))


def check_sparse_and_dense_rows_mix(comm, own):
    X = scipy.sparse.random(ROWS, 30, 0.1, "csr", random_state=0)
    y = X @ np.arange(30)
    alone = raw(lineal.train(SAMPLED, lineal.Dataset(X, y)))
    for mine in (X[own], X[own].toarray() if comm.rank == 0 else X[own]):
        assert raw(lineal.train(SAMPLED, lineal.Dataset(mine, y[own]), comm=comm)) == alone


class Meddler(lineal.callback.TrainingCallback):
    def __init__(self, act):
        self.act = act

    def after_iteration(self, model, epoch, history):
        return epoch == 1 and self.act()


def check_a_failure_on_one_rank_is_raised_on_all(comm, own):
    X, y = samples()
    last = comm.rank == 2

    def fit(y, **params):
        return lineal.Regressor(**SAMPLED, **params).fit(X[own], y, comm=comm)

    with pytest.raises(ValueError, match="rank 2: the label in row 141 is -1"):
        fit(np.full(len(y[own]), -1 if last else 1), objective="count:poisson")
    with pytest.raises(ValueError if last else RuntimeError, match="requires y"):
        fit(None if last else y[own])
    with pytest.raises(ZeroDivisionError if last else RuntimeError, match="division by zero"):
        fit(y[own], callbacks=[Meddler(lambda: 1 / (not last) == 0)])
    with pytest.raises(RuntimeError, match="rank 0 wants to add a round, but rank 2 to stop"):
        fit(y[own], callbacks=[Meddler(lambda: last)])
    assert fit(y[own], callbacks=[Meddler(lambda: True)]).get_booster().num_boosted_rounds() == 2


def check_a_custom_objective_sees_its_own_rows(comm, _):
    X, y = samples()
    own = slice(comm.rank * 200, comm.rank * 200 + 200)

    def squared(labels, margins):
        return margins - labels, np.ones_like(labels)

    model = lineal.Regressor(**SAMPLED, objective=squared)
    assert raw(model.fit(X[own], y[own], comm=comm)) == raw(model.fit(X, y))
    broken = lineal.Regressor(**SAMPLED, objective=squared if comm.rank else lambda *_: 1 / 0)
    with pytest.raises(Exception, match=r"rank 0: |division by zero"):
        broken.fit(X[own], y[own], comm=comm)


CHECKS = [check for name, check in list(globals().items()) if name.startswith("check_")]


def test_each_rank_passes_its_own_rows(mpi_environment):
    pytest.importorskip("mpi4py")
    command = ["mpirun", "--timeout", "200", "-n", "3", sys.executable, "-m", "mpi4py", __file__]
    paths = [str(Path(lineal.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))}
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == [check.__name__ for check in CHECKS]


def test_comm_must_be_a_communicator():
    with pytest.raises(TypeError, match="comm must be an mpi4py communicator, not int"):
        lineal.Regressor().fit([[0], [1]], [0, 1], comm=4)


if __name__ == "__main__":
    from mpi4py import MPI

    for each in CHECKS:
        each(MPI.COMM_WORLD, SHARES[MPI.COMM_WORLD.rank])
        if MPI.COMM_WORLD.rank == 0:
            print(each.__name__, flush=True)
