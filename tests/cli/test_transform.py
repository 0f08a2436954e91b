"""What SystemDS's recorded answers do not show of the builtins on frames, and their errors."""

import pytest

HOMES = 'city,"size",price\nRome,1,2\nOslo,,4\nRome,3,\n,9,6\n'
READ = 'F = read("homes.csv", data_type="frame", header=TRUE);'


@pytest.fixture
def homes(lineal):
    (lineal.folder / "homes.csv").write_text(HOMES)
    return lineal


def encode(spec):
    return READ + f'spec = "{spec}"; [X, M] = transformencode(target=F, spec=spec);'


def rows(lineal, script, value):
    printed = lineal.prints(script + f"print(toString({value}, decimal=0))")
    return [line for line in printed if line and not line.startswith("#")]


IMPUTING = (
    "{dummycode: [city], impute: [{name: price, method: global_mean},"
    "{name: city, method: global_mode}, {name: size, method: constant, value: -1}]}"
)
IMPUTED = ["1 0 1 2", "0 1 -1 4", "1 0 3 4", "1 0 9 6"]


def test_each_column_is_imputed_by_its_own_method_before_it_is_spread(homes):
    assert rows(homes, encode(IMPUTING), "X") == IMPUTED


def test_metadata_keeps_its_imputed_values_in_a_file(homes):
    homes.prints(encode(IMPUTING) + 'write(M, "m.csv", format="csv", header=TRUE)')
    script = READ + f'Y = transformapply(target=F, spec="{IMPUTING}", meta=read("m.csv"));'
    assert rows(homes, script, "Y") == IMPUTED


def test_a_token_with_the_separator_keeps_its_code_in_a_file(lineal):
    script = """F = frame(["a,b", "c·d"], rows=2, cols=1); spec = "{ids: true, recode: [1]}";
        [X, M] = transformencode(target=F, spec=spec); write(M, "m", format="csv");"""
    assert rows(lineal, script, 'transformapply(target=F, spec=spec, meta=read("m"))') == ["1", "2"]


def test_columns_are_found_in_the_metadata_by_name(homes):
    applied = 'transformapply(target=cbind(F[, 3], F[, 1]), spec="{recode: [city]}", meta=M)'
    assert rows(homes, encode("{recode: [city]}"), applied) == ["2 1", "4 2", "NaN 1", "6 NaN"]


def test_mixed_dummies_and_codes_decode(homes):
    script = encode(
        "{recode: [city], dummycode: [size, price],"
        "bin: [{name: price, method: equi-width, numbins: 2}]}"
    )
    decoded = ["Rome 1 1.5", "Oslo null 4.5", "Rome 3 NaN", "null 9 4.5"]
    assert rows(homes, script, "transformdecode(target=X, spec=spec, meta=M)") == decoded
    assert rows(homes, script, "transformcolmap(target=M, spec=spec)") == [
        "1 1 1",
        "2 2 4",
        "3 5 6",
    ]


def test_many_dummies_fit_where_dense_ones_would_not(lineal):
    script = """F = as.frame(seq(1, 100000));
        [X, M] = transformencode(target=F, spec="{ids: true, dummycode: [1]}");
        print(ncol(X) + " " + sum(X) + " " + sum(diag(X)))"""
    assert lineal.prints(script, "--memory", "256M") == ["100000 100000.0 100000.0"]


def test_equal_features_have_one_lineage(homes):
    script = encode("{recode: [city]}") + (
        "Y = transformapply(target=F, spec=spec, meta=M); print(lineage(X) == lineage(Y));"
        'F[1, 3] = "5"; Z = transformapply(target=F, spec=spec, meta=M);'
        "print(lineage(X) == lineage(Z))"
    )
    assert homes.prints(script) == ["TRUE", "FALSE"]


def test_metadata_comes_from_a_folder(homes):
    files = {
        "column.names": "city,size,price\n",
        "Recode/city.map": '"Oslo",1,1\n"Rome",2,2\n',
        "Bin/size.bin": "2,1.0,9.0,4.0,2\n",
        "Impute/price.impute": "3,7\n",
    }
    for name, text in files.items():
        path = homes.folder / "meta" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    script = (
        READ
        + """spec = "{recode: [city], bin: [{name: size, method: equi-width, numbins: 2}],
                      impute: [{name: price, method: global_mean}]}";
        X = transformapply(target=F, spec=spec, meta=transformmeta(spec=spec, meta="meta"));"""
    )
    assert rows(homes, script, "X") == ["2 1 2", "1 NaN 4", "2 1 7", "NaN 2 6"]


def test_a_swap_needs_both_cells_to_fit(lineal):
    script = """F = frame(["12", "Rome", "34", "56", "Oslo", "Bern"], rows=3, cols=2);
        G = valueSwap(F, frame(["STRING", "INT32"], rows=1, cols=2));"""
    assert rows(lineal, script, "G") == ["Rome 12", "34 56", "Oslo Bern"]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("{}", ['row 1, column 1 of the frame is "Rome"', "Recode the column"]),
        ("{recode: [city}", ["not valid JSON", '"recode": ["city"']),
        ("[city]", ["must be a JSON object"]),
        ("{recod: [city]}", ['unknown method "recod"', "Did you mean"]),
        ("{recode: [cty]}", ['a column "cty"', "Did you mean"]),
        ("{recode: [1]}", ['add "ids": true']),
        ("{recode: city}", ["recode must list columns"]),
        ("{ids: true, recode: [0]}", ["a column's id must be a whole number"]),
        ("{recode: [city], hash: [city], K: 2}", ["both recode and hash of column 1"]),
        ("{hash: [city]}", ["lacks K"]),
        ("{bin: [size]}", ["bin must list objects"]),
        ("{bin: [{name: size, method: even}]}", ["equi-width, equi-height or", '"even"']),
        ("{bin: [{name: size, method: equi-width, numbins: 0}]}", ["numbins must be"]),
        ("{impute: [{name: size, method: constant}]}", ["lacks its value"]),
        (
            "{recode: [city], impute: [{name: city, method: constant, value: Kyiv}]}",
            ['cannot impute "Kyiv" in column 1'],
        ),
        ("{word_embedding: [city]}", ["only for transformapply"]),
        ("{udf: {name: f, ids: [1]}}", ['"udf" is not supported']),
    ],
)
def test_a_bad_spec_is_explained(homes, spec, words):
    message = homes.fails(encode(spec) + "print(sum(X))")
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("transformapply(target=F, spec=spec, meta=F)", 'column 1 of the metadata is "Rome"'),
        ("transformapply(target=F, spec=spec, meta=M[, 2:3])", 'has no column "city"'),
        ("transformdecode(target=X[, 1:3], spec=spec, meta=M)", "describe 4 features"),
        ('transformapply(target=F, spec="{word_embedding: [city]}", meta=M)', "argument embedding"),
        ('applySchema(F, frame("INT64", 1, 3))', 'row 1, column 1 is "Rome", which is not INT64'),
        ("dropInvalidType(F, F)", "the schema must be 1 x 3, not 4 x 3"),
        ("dropInvalidLength(F, matrix(1, 1, 2))", "the lengths must be 1 x 3"),
        ('removeEmpty(target=F, margin="rows", select=matrix(1, 3, 1))', "select must be 4 x 1"),
        ('tokenize(target=F, spec="{out: count}", max_tokens=2)', "lacks algo"),
        ('map(F, "x -> PorterStemmer.stem(x)")', "does not support PorterStemmer.stem"),
        ('map(F, "x -> x.intern()")', "does not support String.intern"),
        ('map(F, "x -> x.substring(1.5)")', "String.substring with these arguments"),
        ('map(F, "UtilFunctions.syntacticalPatternDiscovery(1,2)")', "syntacticalPatternDiscovery"),
        ('map(F, "x -> { return x; }")', "the Java from here on: { return"),
        ('map(F, "x -> x.length() << 1")', "the Java from here on"),
        ('map(F, "x -> x == x")', "Use equals()"),
        ('map(F, "x -> y")', "y is not a parameter"),
        ('map(F, "x -> (x")', "ends too soon"),
        (f'map(F, "x -> {"(" * 300}x{")" * 300}")', "nests too deeply"),
        (f'map(F, "x -> x{"+x" * 300}")', "nests too deeply"),
        (
            'map(F, "x -> Integer.parseInt(x)")',
            'row 1, column 1: Integer.parseInt cannot read "Rome"',
        ),
        ('map(F, "x -> x.charAt(3)")', 'row 1, column 2: "1" has no characters from index 3'),
        ('map(F, "x -> 1 / (x.length() - 4)")', "divided by zero"),
        ("map(F, 'x -> x.split(\"o\")[2]')", "index 2 is outside an array of length 2"),
        ("map(F, 'x -> x.matches(\"(\")')", 'cannot use the regular expression "("'),
        ("map(F, 'x -> x.matches(\"[a-z&&[^b]]\")')", "combines classes"),
        ('map(F, "x -> new String[]{x[0]}", 1)', "row 1: the lambda must give 3 strings, not 1"),
        ('map(F, "x -> new String[]{x[3].trim()}", 2)', "trim meets a string that is null"),
        ('map(F, "x -> x", 3)', "margin must be 0"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_call_is_explained(homes, call, words):
    assert words in homes.fails(encode("{dummycode: [city]}") + f"print(toString({call}))")


@pytest.mark.parametrize(
    ("separator", "header", "advice"), [(";", "TRUE", "as sep"), (",", "FALSE", "header=TRUE.")]
)
def test_a_missing_name_points_to_how_the_frame_was_read(lineal, separator, header, advice):
    (lineal.folder / "homes.csv").write_text(HOMES.replace(",", separator))
    assert advice in lineal.fails(encode("{recode: [city]}").replace("TRUE", header))
