"""A cached result moves down a tier, not out, when reading it back beats making it again."""

import pytest
from conftest import runs

# Each product is 320,000 bytes, and is wanted again after the eleven others.
TWICE = """
    B = rand(rows={inner}, cols=200, seed=1)
    for (pass in 1:2) for (i in 1:12) {{
      P = rand(rows=200, cols={inner}, seed=i) %*% B
      print(max(P * pass))
    }}"""
COSTLY, CHEAP = TWICE.format(inner=600), TWICE.format(inner=2)
PLAIN = ("--threads", 1, "--no-fusion", "--no-rewrites")


def test_costly_results_go_to_disk(lineal):
    flags = ("--device", "cpu", *PLAIN, "--memory", "4M")
    printed, stats = lineal.stats(COSTLY, *flags)
    assert printed == lineal.prints(COSTLY, *flags, "-lineage", "none")
    assert runs(stats, "ba+*") == 12
    assert stats["cpu"]["restore"]["count"] > 0
    assert stats["cpu"]["peak_bytes"] <= 4 << 20


def test_cheap_results_are_made_again(lineal):
    _, stats = lineal.stats(CHEAP, "--device", "cpu", *PLAIN, "--memory", "4M")
    assert runs(stats, "ba+*") > 12
    assert stats["cpu"]["evict"]["count"] == 0


def test_a_given_cache_budget_covers_the_disk_too(lineal):
    _, stats = lineal.stats(COSTLY, "--device", "cpu", *PLAIN, "--cache-memory", "1M")
    assert runs(stats, "ba+*") > 12
    assert stats["cpu"]["evict"]["count"] == 0


@pytest.mark.usefixtures("pretend_gpu")
def test_costly_results_leave_a_full_gpu_for_the_host(lineal):
    script = TWICE.format(inner=1200)
    printed, stats = lineal.stats(script, "-gpu", *PLAIN, "--gpu-memory", "6M")
    assert printed == lineal.prints(script, "-gpu", *PLAIN)
    assert runs(stats, "ba+*") == 12
    assert stats["gpu"]["evict"]["count"] > 0


def test_a_disk_that_refuses_them_costs_only_the_hits(lineal):
    flags = ("--device", "cpu", *PLAIN, "--memory", "4M")
    printed, stats = lineal.stats(COSTLY, *flags, env={"TMPDIR": str(lineal.folder / "absent")})
    assert printed == lineal.prints(COSTLY, *flags)
    assert runs(stats, "ba+*") > 12
