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


# ---- On the test device, whose memory is the host's ----


class PretendTensor:
    def __init__(self, array, log, gpu=0):
        self.array, self.shape, self.log, self.gpu = array, array.shape, log, gpu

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


def test_a_script_takes_a_tensor_on_cuda(tensor):
    gram = lineal.run("G = t(X) %*% X", {"X": tensor(X)}, "G", device="cuda")["G"]
    assert_allclose(gram, X.T.astype(float) @ X, atol=1e-9)
