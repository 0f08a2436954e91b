"""Long scripts and traces, each a fraction of a second's work, under a cap of seconds.

Work in proportion to the square of their length would break it."""

import pytest
from caps import capped, capped_script, numbered, printed, refusal

N = 60000
TRIANGLE = N * (N + 1) // 2
PRINT_ALL = "\nprint(" + numbered(N, "v@", "+") + ")"
FILL = f"L = list(); for (i in 1:{3 * N}) L = append(L, i)\n"
CALLS = "".join(f"f{i} = function() {{ if (FALSE) f{i + 1}() }}\n" for i in range(N))
LONG = {
    "variables and branches in a loop": (
        numbered(N, "v@=0") + "\nfor (i in 1:2) {" + numbered(N, "if(i>1)v@=@") + "}" + PRINT_ALL,
        TRIANGLE,
    ),
    "loops": (numbered(N, "v@=@;while(FALSE)v@=0") + PRINT_ALL, TRIANGLE),
    "else if": (f"k = {N}\n" + numbered(N, "if(k==@)print(@)", "else "), N),
    "functions": (CALLS + f"f{N} = function() {{ print(1) }}; f0(); f{N}()", 1),
    "arguments": ("L = list(" + numbered(2 * N, "a@=@", ",") + "); print(as.scalar(L['a7']))", 7),
    "a sum of matrices": ("X = seq(1, 2); print(sum(" + "X+" * N + "0))", 3 * N),
    "a chain of matrices": ("X = seq(0, 0)\n" + numbered(N, "X=X+@") + "\nprint(sum(X))", TRIANGLE),
    "a string": (
        f"s = ''; t = s; for (i in 1:{5 * N}) {{ s = s + '\\n' + 'a line' + i\n"
        "t = append(t, 'a line' + i) }; print(as.integer(s == t))",
        1,
    ),
    "items by place": (FILL + "for (i in 1:length(L)) L[i] = 2 * i; print(as.scalar(L[4]))", 8),
    "items by name": (
        f"L = list(); for (i in 1:{2 * N}) L['k' + i] = i; print(as.scalar(L['k{N}']))",
        N,
    ),
    "a queue": (FILL + "while (length(L) > 1) [L, x] = remove(L, 1); print(as.scalar(L))", 3 * N),
    "rows of a list": (
        f"L = list(); X = matrix(1, 1, 200); for (i in 1:{N}) L = append(L, X)\n"
        "print(sum(rbind(L)))",
        200 * N,
    ),
    "rows of frames": (
        f"L = list(); for (i in 1:{N // 2}) L = append(L, as.frame('' + i))\n"
        f"print(sum(as.matrix(rbind(L)) == seq(1, {N // 2})))",
        N // 2,
    ),
    "columns of frames": (
        f"F = frame(1, 1, {N}); print(ncol(cbind(F, as.frame(as.matrix(F), list("
        + numbered(N, "'n@'", ",")
        + ")))))",
        2 * N,
    ),
    "the body of a parfor": (
        "R = matrix(0, 50, 9000); parfor (i in 1:50) {"
        + numbered(9000, "if(i<0)R[i,@]=1")
        + "}; print(sum(R))",
        0,
    ),
}


@pytest.mark.parametrize("case", LONG)
def test_a_long_script(lineal, case):
    script, expected = LONG[case]
    assert float(*printed(capped_script(lineal, script, seconds=5))) == expected


def test_a_fault_at_the_end_of_a_long_line(lineal):
    line = numbered(2 * N, "v@=1", ";") + ";x="
    message = refusal(capped_script(lineal, line + "oops", seconds=5))
    assert message == f"a.dml:1:{len(line) + 1}: error: unknown variable oops"


def test_a_long_trace_that_hardly_folds(lineal):
    terms = [i * i % 1013 % 9 + 1 for i in range(1, 20001)]
    script = (
        "L = list(" + numbered(9, "seq(@, @)", ",") + "); X = seq(0, 0)\n"
        "for (i in 1:20000) X = X + as.matrix(L[(i * i) %% 1013 %% 9 + 1]); write(sum(X), 'x')"
    )
    printed(capped_script(lineal, script, "-lineage", "dedup", seconds=5))
    printed(capped(lineal, "replay", "x.lineage", "-o", "again", seconds=5))
    assert float((lineal.folder / "again").read_text()) == sum(terms)
