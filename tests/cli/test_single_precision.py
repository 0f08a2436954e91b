"""sysds.floating.point.precision=single, on the real GPU."""

import numpy as np
import pytest
from conftest import numbers

DATA = "X = rand(rows=3000, cols=40, seed=1); W = rand(rows=40, cols=20, seed=2)"


@pytest.mark.parametrize(
    "result", ["X %*% W", "t(X) %*% X", "X[, 2:21] %*% t(W)", "exp(X)", "X / X[1, ] + X[, 3]"]
)
@pytest.mark.parametrize("fusion", [(), ("--no-fusion",)])
def test_cuda_works_in_float32(lineal, gpu, result, fusion):
    script = f"{DATA}; R = {result}; for (i in 1:9) print(as.scalar(R[i, 2 * i]))"
    single = lineal.config(floating_point_precision="single")
    got = numbers(lineal.prints(script, "--device", "cuda", *single, *fusion))
    exact = numbers(lineal.prints(script, "--device", "cpu"))
    assert got == pytest.approx(exact, rel=2e-5)
    assert got == [float(np.float32(cell)) for cell in got]


def test_the_cpu_keeps_float64(lineal):
    script = f"{DATA}; print(max(X %*% W))"
    single = lineal.config(floating_point_precision="single")
    assert lineal.prints(script, "--device", "cpu", *single) == lineal.prints(
        script, "--device", "cpu"
    )
