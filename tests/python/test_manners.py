"""Threads, processes, signals and errors."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lineal

from .samples import cold, run_python, saved, table, trained

X, Y = table(2000)
LONG_CALLS = {
    "fit": lambda: lineal.Regressor(n_estimators=1_000_000).fit(*table(20_000)),
    "script": lambda: lineal.run("i = 0; while (TRUE) { i = i + sum(rand(rows=9, cols=9)) }"),
    "shap": lambda: trained(X, Y, {"max_depth": 12}, 20).predict(
        np.tile(X, (500, 1)), pred_contribs=True
    ),
}


def fit(depth):
    return saved(trained(X, Y, {"max_depth": depth % 3 + 1}, 2 + depth))


def test_threads_share_the_cache_and_get_the_same_models():
    want = [cold(lambda depth=depth: fit(depth)) for depth in range(9)]
    lineal.clear_cache()
    with ThreadPoolExecutor(4) as pool:
        fits = [pool.submit(fit, depth) for depth in range(9) for _ in range(2)]
        while not fits[-1].done():
            pool.submit(lineal.clear_cache).result()
            lineal.stats()
    assert [each.result() for each in fits] == [model for model in want for _ in range(2)]


def test_threads_predict_with_one_model():
    model = trained(X, Y)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(model.predict, np.split(X, 40)))
    assert_array_equal(np.concatenate(parts), trained(X, Y).predict(X))


def test_python_runs_while_the_library_does(tmp_path):
    """The script goes on until this thread replaces a file, which needs the GIL."""
    flag, started = tmp_path / "flag.csv", threading.Event()
    flag.write_text("0\n")
    script = 'print("started"); while (sum(read(flag, format="csv")) == 0) {}; done = TRUE'
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setattr("builtins.print", lambda *_, **__: started.set())
        result = pool.submit(lineal.run, script, {"flag": str(flag)}, "done")
        assert started.wait(60)
        (tmp_path / "new.csv").write_text("1\n")
        (tmp_path / "new.csv").replace(flag)
        assert result.result(60) == {"done": True}


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_joblib(backend):
    models = joblib.Parallel(2, backend)(joblib.delayed(trained)(X, Y, rounds=n) for n in (2, 3))
    assert list(map(saved, models)) == [saved(trained(X, Y, rounds=n)) for n in (2, 3)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_during_a_fit_trains_and_uses_its_parents_model():
    model, forking, results = trained(X, Y), multiprocessing.get_context("fork"), []

    def in_child(pipe):
        pipe.send((fit(4), model.predict(X)))

    class Fork(lineal.callback.TrainingCallback):
        def after_iteration(self, *_):
            ours, theirs = forking.Pipe()
            (child := forking.Process(target=in_child, args=(theirs,), daemon=True)).start()
            results.append(ours.recv() if ours.poll(60) else None)
            child.join(60)

    lineal.train({}, lineal.Dataset(X, Y), 1, callbacks=[Fork()])
    assert results[0][0] == fit(4)
    assert_array_equal(results[0][1], model.predict(X))


@pytest.mark.parametrize("kind", LONG_CALLS)
def test_ctrl_c_stops_a_call_that_would_not_end_and_leaves_the_process_usable(kind):
    want, finished = fit(4), threading.Event()

    def interrupt_once_it_runs():
        busy = 0
        while busy < 10 and not finished.wait(0.02):
            busy = busy + 1 if any(each.name == "lineal" for each in threading.enumerate()) else 0
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    (presser := threading.Thread(target=interrupt_once_it_runs)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            LONG_CALLS[kind]()
    finally:
        finished.set()
        presser.join()
        signal.signal(signal.SIGINT, previous)
    assert not any(each.name == "lineal" for each in threading.enumerate())
    assert cold(lambda: fit(4)) == want


def test_the_interpreter_exits_with_work_in_progress():
    printed = run_python("""
        import threading, lineal

        class Signal:
            def write(self, text):
                started.set()

        import sys
        started, out, sys.stdout = threading.Event(), sys.stdout, Signal()
        script = 'print("started"); while (TRUE) {}'
        threading.Thread(target=lineal.run, args=(script,), daemon=True).start()
        started.wait()
        sys.stdout = out
        print("leaving")
    """)
    assert printed == "leaving\n"


def test_errors_have_the_commands_words(command):
    script = "x = matrix(1, 2, 3) %*% matrix(1, 2, 3)"
    with pytest.raises(ValueError, match="2 x 3") as caught:
        lineal.run(script)
    assert str(caught.value) in command.fails(script)


def test_errors_have_pythons_types(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        lineal.Booster(tmp_path / "absent.json")
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match=r"model\.json"):
        trained(X, Y).save_model(tmp_path / "file" / "model.json")
    with pytest.raises(ValueError, match="the model"):
        lineal.Booster(b'{"learner": ')
    with pytest.raises(ValueError, match="no option 'thread'"):
        lineal.configure(thread=2)
    lineal.configure(memory="8M")
    with pytest.raises(MemoryError, match="out of memory"):
        lineal.run("x = solve(matrix(1, 4096, 4096), matrix(1, 4096, 1))", outputs="x")


def test_a_gpu_that_is_asked_for_must_exist_to_fit_but_not_to_predict(monkeypatch):
    model = lineal.Regressor(n_estimators=2).fit(X, Y)
    want = model.predict(X)
    monkeypatch.setenv("LINEAL_CUDA_PLUGIN", "/nonexistent/plugin.so")
    lineal.configure(gpu_memory="1G")  # a new context, which looks for the plug-in again
    assert_array_equal(model.set_params(device="cuda").predict(X), want)
    with pytest.raises(OSError, match=r"plugin\.so"):
        model.fit(X, Y)


def test_a_warning_points_at_the_callers_line():
    collapsing = 1e9 + np.arange(200.0)[:, None]
    with pytest.warns(UserWarning, match="float32") as caught:
        lineal.Regressor(n_estimators=1).fit(collapsing, Y[:200])
    assert caught[0].filename == __file__
