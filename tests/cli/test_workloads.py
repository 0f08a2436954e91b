"""Whole scripts give the answers recorded from SystemDS, on each device."""

import pytest
from oracle import CASES, assert_agree, recorded

from bench.workloads import FULL, script

ON_CPU = ["--device", "cpu"]
ON_DEVICE = ["-gpu", "force"]


def check_record(lineal, name, flags):
    assert_agree(lineal.ok(*flags, *CASES[name]).splitlines(), recorded(name))


def check_wine(lineal, shared, flags):
    wine = shared / "data" / "wine.csv"
    printed = lineal.ok(script("ridge_search"), *flags, "-nvargs", f"data={wine}")
    penalty, loss = printed.splitlines()
    assert penalty == "penalty 2.0"
    assert float(loss.removeprefix("loss ")) == pytest.approx(0.58820324098, abs=1e-11)


@pytest.mark.parametrize("name", CASES)
def test_cpu_agrees_with_the_record(lineal, name):
    check_record(lineal, name, ON_CPU)


@pytest.mark.parametrize("name", CASES)
def test_cpu_without_reuse_agrees_with_the_record(lineal, name):
    check_record(lineal, name, [*ON_CPU, "-lineage", "none"])


@pytest.mark.parametrize("name", CASES)
def test_device_agrees_with_the_record(lineal, device, name):
    check_record(lineal, name, ON_DEVICE)


@pytest.mark.parametrize("name", FULL)
def test_shards_past_both_budgets_agree_with_the_record(lineal, device, name):
    check_record(lineal, name, ["--device", "cuda:0,0", "--gpu-memory", "400K", "--memory", "400K"])


def test_wine_on_the_cpu(lineal, shared):
    check_wine(lineal, shared, ON_CPU)


def test_wine_on_the_device(lineal, device, shared):
    check_wine(lineal, shared, ON_DEVICE)


def test_demo_finds_the_penalty_that_systemds_finds(lineal, pytestconfig):
    printed = lineal.ok(pytestconfig.rootpath / "examples" / "cross_validation.dml", "-stats")
    assert "best penalty 8192.0" in printed.splitlines()
