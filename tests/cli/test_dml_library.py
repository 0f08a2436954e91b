"""Finding the builtins that are written in DML."""

import pytest


@pytest.fixture
def installation(lineal):
    """A folder laid out as SystemDS's is."""
    files = {
        "builtin/smote.dml": """source("nn/layers/half.dml") as half
            m_smote = function(Matrix[Double] X, Boolean far = FALSE) return (Double y) {
              if (far) X = federated(addresses=list("a"), ranges=list(1))
              y = half::forward(wer(sum(X)))
            }""",
        "builtin/wer.dml": "s_wer = function(Double x) return (Double y) { y = x + 2 }",
        "builtin/lm.dml": "m_lm = function(Matrix[Double] X, Matrix[Double] y) { stop('theirs') }",
        "builtin/broken.dml": "m_broken = function(Double x) return (Double y) { y = z }",
        "nn/layers/half.dml": "forward = function(Double x) return (Double y) { y = x / 2 }",
    }
    for name, text in files.items():
        path = lineal.folder / "sds" / "scripts" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.mark.usefixtures("installation")
class TestInstallation:
    @pytest.mark.parametrize("folder", ["sds", "sds/scripts", "sds/scripts/builtin"])
    def test_builtins_and_sources_are_found(self, lineal, folder):
        script = """source("scripts/nn/layers/half.dml") as h
            print(smote(matrix(1, 2, 2)) + " " + h::forward(1) + " " + sum(eval("wer", 1)))"""
        assert lineal.prints(script, "--builtin-path", folder) == ["3.0 0.5 3.0"]

    def test_our_own_come_first_and_the_scripts_before_those(self, lineal):
        script = """wer = function(Double x) return (Double y) { y = 0 }
            X = as.matrix(2); print(wer(1) + " " + sum(lm(X, X, reg=0, verbose=FALSE)))"""
        assert lineal.prints(script, "--builtin-path", "sds") == ["0.0 1.0"]

    def test_what_is_left_out_fails_when_it_is_reached(self, lineal):
        message = lineal.fails("y = smote(as.matrix(1), far=TRUE)", "--builtin-path", "sds")
        assert "smote.dml:3:28: error: SystemDS's builtin federated is not supported" in message
        assert "Lineal leaves out federated execution." in message

    @pytest.mark.parametrize("call", ["broken(1)", 'eval("broken", 1)'])
    def test_a_fault_names_the_builtins_file_once(self, lineal, call):
        message = lineal.fails(f"y = {call}", "--builtin-path", "sds")
        assert message.startswith("sds/scripts/builtin/broken.dml:1:55: error: unknown variable z")
        assert message.count("error:") == 1


def test_a_builtin_that_is_elsewhere_says_how_to_find_it(lineal):
    assert "give --builtin-path" in lineal.fails("y = smote(1)")


def test_the_path_must_be_a_folder(lineal):
    result = lineal.run("-s", "print(1)", "--builtin-path", "nowhere")
    assert "must be a folder of SystemDS's scripts, not 'nowhere'" in result.stderr


def test_the_librarys_helpers_are_private(lineal):
    assert "unknown function print_fit" in lineal.fails("print_fit(1, 2)")
    assert "Did you mean lmPredict?" in lineal.fails("y = lmpredict(1, 2)")


def test_hints_to_systemds_change_nothing(lineal):
    script = "X = decompress(compress(local(matrix(2, 2, 2)))); evict(50); print(sum(X))"
    assert lineal.prints(script) == ["8.0"]
    assert "compression by bins is not" in lineal.fails("[X, M] = compress(as.matrix(1), 2)")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ('write(as.matrix(1), "hdfs:/x")', "hdfs:/x: remote file systems are not supported"),
        ('print(sum(read("s3a://b/x")))', "s3a://b/x: remote file systems are not supported"),
        ('write(1, "file://host/x")', "remote file systems are not supported"),
        ('write(as.matrix(1), "x", format="compressed")', '"compressed" is not supported'),
        ('write(as.matrix(1), "x", format="federated")', '"federated" is not supported'),
        ("x = paramserv(model=list(1))", "leaves out the parameter server"),
        ("x = quantize_compress(as.matrix(1), 2)", "leaves out compression"),
        ("f = function(Tensor[Double] x) { print(1) }", "tensors are not supported"),
    ],
)
def test_what_is_left_out_is_named_and_writes_nothing(lineal, script, words):
    assert words in lineal.fails(script)
    assert not list(lineal.folder.iterdir())


def test_transformapply_without_metadata_fails_when_it_is_reached(lineal):
    call = 'X = transformapply(as.frame("a"), "{}")'
    assert lineal.prints(f"if (FALSE) {call}\nprint(1)") == ["1"]
    assert "transformapply needs a value for meta" in lineal.fails(call)


def test_a_file_uri_is_a_local_path(lineal):
    script = f"""write(as.matrix(1), "file://{lineal.folder}/a"); write(as.matrix(2), "./b:/c")
        print(sum(read("file:{lineal.folder}/a") + read("a") + read("./b:/c")))"""
    assert lineal.prints(script) == ["4.0"]


def test_a_parfor_for_spark_runs_here(lineal):
    script = """R = matrix(0, 2, 1)
        parfor (i in 1:2, mode=REMOTE_SPARK, opt=CONSTRAINED) R[i, ] = i
        print(sum(R))"""
    assert lineal.prints(script) == ["3.0"]


def test_forms_that_systemdss_scripts_use(lineal):
    script = """print(ifelse(FALSE, 1, n = 2))
        write(table(as.matrix(1), as.matrix(2), 1, cols=3), "t", "csv"); print(read("t"))"""
    assert lineal.prints(script) == ["2", "0.000 1.000 0.000", ""]
    assert (lineal.folder / "t").read_text() == "0,1.0,0\n"
