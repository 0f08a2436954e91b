"""The command under a launcher, whatever its work."""

import pytest


def test_one_rank_speaks(mpirun):
    assert mpirun(3).prints("print(6 * 7)") == ["42"]


def test_a_bad_flag_is_reported_once(mpirun):
    result = mpirun(3).run("train", "--lable", "y")
    assert result.returncode == 2
    assert result.stderr.count("lineal: error: there is no flag --lable") == 1


def test_a_missing_plugin_is_one_error_and_no_job(mpirun):
    result = mpirun(2).run("-s", "print(42)", env={"LINEAL_MPI_PLUGIN": "absent.so"})
    assert result.returncode == 1
    assert result.stdout == ""
    assert result.stderr.count("2 ranks were started, but the MPI plug-in") == 1


def test_ranks_can_be_told_to_work_apart(mpirun):
    assert mpirun(2).prints("print(42)", env={"LINEAL_MPI": "off"}) == ["42", "42"]


@pytest.mark.parametrize(
    ("variable", "is_launcher"), [("SLURM_STEP_NUM_TASKS", True), ("SLURM_NTASKS", False)]
)
def test_srun_is_a_launcher_and_a_batch_script_is_not(lineal, variable, is_launcher):
    env = {variable: "4", "SLURM_PROCID": "0", "LINEAL_MPI_PLUGIN": "absent.so"}
    result = lineal.run("-s", "print(42)", env=env)
    assert ("4 ranks were started" in result.stderr) == is_launcher
    assert result.stdout == ("" if is_launcher else "42\n")
