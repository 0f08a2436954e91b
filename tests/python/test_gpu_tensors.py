"""Tensors that stay on the GPU. Only the first tests run without one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lineal
from lineal import _dlpack

from .samples import SAMPLED, cold, saved, table, trained

X, Y = table(4000, 40)
X = X.astype(np.float16).astype(np.float32)  # exact in every type that is tried
LAYOUTS = {
    "rows": lambda tensor, x: tensor(x),
    "doubles": lambda tensor, x: tensor(x.astype(float)),
    "halves": lambda tensor, x: tensor(x.astype(np.float16)),
    "columns": lambda tensor, x: tensor(x.T.copy()).T,
    "window": lambda tensor, x: tensor(np.pad(x, 3))[3:-3, 3:-3],
    "every other column": lambda tensor, x: tensor(x.repeat(2, 1))[:, ::2],
}


def uploaded():
    return lineal.stats()["gpu"]["upload"]["bytes"]


def assert_stays_on_the_gpu(data):
    want = cold(lambda: trained(X, Y, {**SAMPLED, "device": "cpu"}))
    before = uploaded()
    model = cold(lambda: trained(data, Y))
    assert saved(model) == saved(want)
    assert_array_equal(model.predict(data), want.predict(X))
    assert 0 < uploaded() - before < X.nbytes / 2


def moved():
    return uploaded() + lineal.stats()["gpu"]["download"]["bytes"]


def assert_a_script_reads_it_on_the_gpu(data):
    lineal.clear_cache()
    before = moved()
    found = lineal.run("G = t(X) %*% X; r = X[nrow(X), ]", {"X": data}, ["G", "r"])
    assert_allclose(found["G"], X.T.astype(float) @ X, atol=1e-9)
    assert_array_equal(found["r"], X[-1:])
    assert moved() - before < X.nbytes / 10


def assert_a_script_knows_tensors_by_every_bit(tensor):
    def gram(x):
        return lineal.run("G = t(X) %*% X", {"X": tensor(x)}, "G")["G"]

    def hits():
        return lineal.stats()["reuse"]["hits"]

    first, before = gram(X), hits()
    assert_array_equal(gram(X.astype(float)), first)
    assert hits() > before
    changed = X.copy()
    changed[-1, -1] += 1
    assert_allclose(gram(changed), changed.T.astype(float) @ changed, atol=1e-9)

    # Equal inputs would be one node, and give one result.
    for pair in ((0.0, -0.0), (1e300, 2e300), (1.0, 1 + 2.0**-52)):
        inputs = {name: tensor(np.full(9, cell)) for name, cell in zip("AB", pair, strict=True)}
        found = lineal.run("C = cbind(A, B)", inputs, "C")["C"]
        assert found.tobytes() == np.tile(pair, (9, 1)).tobytes()


# ---- On the test device, whose memory is the host's ----


class PretendTensor:
    def __init__(self, array, log, gpu=0):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        self.log, self.gpu = log, gpu

    def __dlpack_device__(self):
        return 2, self.gpu

    def __dlpack__(self, *, stream):
        self.log.append(("ordered before", stream))
        return self.array.__dlpack__()


@pytest.fixture
def log(pretend_gpu, monkeypatch):
    events = []
    monkeypatch.setattr(
        _dlpack, "wait_for_legacy_stream", lambda gpu: events.append(("waited", gpu))
    )
    return events


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tensor_is_read_where_it_lies_after_its_stream_has_finished(layout, log):
    assert_stays_on_the_gpu(PretendTensor(LAYOUTS[layout](np.asarray, X), log))
    assert log == [("ordered before", 1), ("waited", 0)] * 2


def test_a_tensor_must_be_on_the_gpu_that_is_named(log):
    with pytest.raises(ValueError, match="on cuda:1, but the device is cuda:0"):
        trained(PretendTensor(X, log, gpu=1), Y, {"device": "cuda:0"})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_script_reads_a_tensor_where_it_lies(layout, log):
    assert_a_script_reads_it_on_the_gpu(PretendTensor(LAYOUTS[layout](np.asarray, X), log))
    assert log == [("ordered before", 1), ("waited", 0)]


def test_a_script_knows_tensors_by_every_bit(log):
    assert_a_script_knows_tensors_by_every_bit(lambda x: PretendTensor(x, log))


@pytest.mark.parametrize("options", [{"gpu_memory": "1M"}, {"device": "cuda:0,0"}])
def test_a_scripts_tensor_may_exceed_the_budget_or_meet_shards(options, log):
    lineal.configure(**{"gpu_memory": "8M", **options})
    inputs = {"X": PretendTensor(X, log), "H": X, "y": PretendTensor(Y, log)}
    found = lineal.run("b = t(X + H) %*% y", inputs, "b")["b"]
    assert_allclose(found[:, 0], 2 * X.T.astype(float) @ Y, atol=1e-9)


def test_the_tensors_that_a_script_refuses(log):
    for inputs, words in (
        ({"A": PretendTensor(X[None], log)}, "A has 3 dimensions"),
        ({"A": PretendTensor(X * 1j, log)}, "input A must be real numbers"),
        ({"A": PretendTensor(X, log), "B": PretendTensor(X, log, 1)}, "on different GPUs"),
    ):
        with pytest.raises(ValueError, match=words):
            lineal.run("s = sum(A)", inputs, "s")
    assert lineal.run("n = ncol(A)", {"A": PretendTensor(X[:0], log)}, "n") == {"n": 40}


# ---- On a real GPU ----


@pytest.fixture(params=["cupy", "torch"])
def library(request, gpu):
    return pytest.importorskip(request.param, reason=f"{request.param} is not installed")


@pytest.fixture
def tensor(library):
    return library.asarray if library.__name__ == "cupy" else lambda x: library.tensor(x).cuda()


def to_host(values):
    return values.cpu().numpy() if hasattr(values, "cpu") else values.get()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_on_cuda(layout, tensor):
    assert_stays_on_the_gpu(LAYOUTS[layout](tensor, X))


def test_estimators_take_tensors_for_everything_on_cuda(tensor):
    classes, weights = np.digitize(Y, [-1, 1]), 1.0 + np.arange(len(Y)) % 3
    model = lineal.Classifier(n_estimators=3, device="cpu")
    model.fit(X, classes, weights, eval_set=[(X[:99], classes[:99])])
    want = saved(model), model.evals_result(), model.shap_values(X[:9])
    lineal.clear_cache()
    x, y = tensor(X), tensor(classes)
    model.set_params(device=None).fit(x, y, tensor(weights), eval_set=[(x[:99], y[:99])])
    assert (saved(model), model.evals_result()) == want[:2]
    assert_array_equal(model.shap_values(x[:9]), want[2])


def test_predictions_stay_on_cuda(tensor):
    model, x = trained(X, Y), tensor(X)
    predictions = model.inplace_predict(x)
    assert (type(predictions), predictions.device) == (type(x), x.device)
    assert_array_equal(to_host(predictions), model.predict(X))


def test_a_cell_that_changes_in_place_on_cuda_is_noticed(tensor):
    x, changed = tensor(X), X.copy()
    first = saved(trained(x, Y, {}))
    x[Y.argmax(), 0] = changed[Y.argmax(), 0] = -9
    assert first != saved(trained(x, Y, {})) == saved(cold(lambda: trained(changed, Y, {})))


def test_the_producers_stream_is_waited_for_on_cuda(library, tensor):
    want, source, x = trained(X, Y), tensor(X), tensor(np.zeros_like(X))
    busywork = tensor(np.ones(1 << 27, np.float32))
    is_cupy = library.__name__ == "cupy"
    stream = library.cuda.Stream(non_blocking=True) if is_cupy else library.cuda.Stream()
    x[:] = x  # compiles the kernels, and waits for the uploads
    busywork += 1
    to_host(busywork[:1])
    with stream if is_cupy else library.cuda.stream(stream):
        for _ in range(400):
            busywork += 1
        x[:] = source
        assert not (stream.done if is_cupy else stream.query())
        assert_array_equal(want.predict(x), want.predict(X))


def test_batches_on_cuda(tensor):
    batches = [(tensor(X[rows]), tensor(Y[rows])) for rows in np.split(np.arange(4000), [7, 2500])]
    want = trained(X, Y)
    assert saved(cold(lambda: trained(batches))) == saved(want)
    assert_array_equal(want.predict(batches), want.predict(X))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_script_takes_a_tensor_on_cuda(layout, tensor):
    assert_a_script_reads_it_on_the_gpu(LAYOUTS[layout](tensor, X))


def test_a_script_knows_tensors_by_every_bit_on_cuda(tensor):
    assert_a_script_knows_tensors_by_every_bit(tensor)


@pytest.mark.parametrize("device", ["cpu", "cuda", "cuda:0,0"])
def test_a_script_takes_vectors_and_scalars_on_cuda(device, tensor):
    inputs = {"y": tensor(Y), "k": tensor(np.arange(4))[3]}
    found = lineal.run("z = y * k", inputs, "z", device=device)["z"]
    assert_array_equal(found[:, 0], Y.astype(float) * 3)
