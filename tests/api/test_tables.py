from pathlib import Path

import pandas as pd
import pytest

import shortlaw
from shortlaw import DataError, InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
ADMISSIONS, HAIR = EXAMPLES / "admissions.csv", EXAMPLES / "hair-eye.csv"


@pytest.fixture
def table_of(tmp_path):
    def call(text, **options):
        (path := tmp_path / "table.csv").write_text(text, "utf-8")
        return shortlaw.table(path, **options)

    return call


@pytest.mark.parametrize(
    ("path", "model", "g2", "df"),
    [
        (ADMISSIONS, "Admit + Gender + Dept", 2097.671212, 16),
        (ADMISSIONS, "Admit:Dept + Gender:Dept", 21.735507, 6),
        (ADMISSIONS, "Admit:Gender+Admit:Dept+Gender:Dept", 20.204275, 5),
        (HAIR, "Hair + Eye + Sex", 166.300140, 24),
        (HAIR, "Hair:Sex + Eye:Sex", 156.677890, 18),
        (HAIR, "sex + hair * eye + Eye", 19.856561, 15),
        (HAIR, "Hair:Eye + Hair:Sex + Eye:Sex", 6.761250, 9),
    ],
)
def test_fits_agree_with_r(path, model, g2, df):
    result = shortlaw.table(pd.read_csv(path), count="Freq", model=model)
    assert (result.g2, result.df) == (pytest.approx(g2, abs=1e-6), df)


def test_admission_is_independent_of_gender_given_the_department():
    result = shortlaw.table(ADMISSIONS)
    assert result.model == "Admit:Dept + Gender:Dept"
    assert list(map(str, result.independences)) == ["Admit is independent of Gender given Dept."]
    (outlier,) = result.outliers
    assert outlier.cell == {"Admit": "Rejected", "Gender": "Female", "Dept": "A"}
    assert (outlier.observed, outlier.expected) == (19, pytest.approx(108 * 332 / 933))
    assert result.total_bits == shortlaw.table(ADMISSIONS, model=result.model).total_bits
    assert len(result.codeword) == result.model_bits + result.parameter_bits


def test_raw_rows_give_what_their_counts_give(table_of):
    frame = pd.read_csv(HAIR)
    rows = frame.loc[frame.index.repeat(frame.Freq), ["Hair", "Eye", "Sex"]].sample(frac=1, random_state=0)
    raw = table_of(rows.reset_index(drop=True).to_csv()).to_json()
    assert raw == shortlaw.table(frame).to_json() | {"count": None}
    assert [one["text"] for one in raw["independences"]] == ["Sex is independent of Hair and Eye."]


def test_chosen_columns_sum_over_the_rest_but_a_model_does_not():
    summed = shortlaw.table(ADMISSIONS, columns="admit, gender", count="Freq")
    assert (summed.model, summed.observed.tolist()) == ("Admit:Gender", [[557, 1198], [1278, 1493]])
    whole = shortlaw.table(ADMISSIONS, model="Admit:Gender")
    assert (whole.df, whole.uniform) == (20, ["Dept"])
    assert "Dept is in no term" in str(whole)


def test_numbers_are_categories_and_incomplete_rows_are_dropped():
    result = shortlaw.table({"a": [0, 1] * 30 + [None], "b": [2.5, 10] * 30 + [1]})
    assert (result.model, result.n, result.dropped) == ("a:b", 60, 1)
    assert result.variables == {"a": ("0", "1"), "b": ("2.5", "10")}


def test_empty_margins_lower_the_degrees_of_freedom(table_of):
    cells = [
        "x,u,0,5",
        "x,v,0,7",
        "y,u,0,2",
        "y,v,0,9",
        "x,u,1,4",
        "x,v,1,6",
        "y,u,1,0",
        "y,v,1,0",
        "z,u,0,0",
    ]
    result = table_of("\n".join(["a,b,c,w", *cells]), count="w", model="a:c + b:c")
    assert result.df == 1


def test_one_variable_and_one_row():
    assert shortlaw.table({"a": ["x"], "b": ["y"]}).to_json()["df"] == 0
    assert "independent" not in str(shortlaw.table({"a": list("xxy")}))


def test_awkward_names_come_back_as_a_model_and_controls_are_escaped():
    names, labels = ["a:b, c", "d`+\x1b[2J"], ["\x07p", "\x9bq", "r"]
    frame = pd.DataFrame({names[0]: labels * 40, names[1]: labels * 40})
    found = shortlaw.table(frame, columns=names)
    assert shortlaw.table(frame, model=found.model).total_bits == found.total_bits
    apart = shortlaw.table(frame, model=found.runners_up[0].model)
    assert apart.outliers
    assert all(line.isprintable() for result in (found, apart) for line in f"{result}{result!r}".split("\n"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,people\nx,u,5\nx,v,7\ny,u,7\ny,v,9", {}, "'people' may hold counts"),
        ("a,b,Freq\nx,u,5\nx,v,7\ny,u,7", {"columns": "a"}, "'Freq' may hold counts"),
        ("a,n\nx,u\ny,v\ny,v", {}, "--raw"),
        ("hair,blue,brown\nred,5,7\nfair,9,2\ndark,1,8", {}, "a row for each cell"),
        ("a,b,w\nx,u,5\ny,v,-1", {"count": "w"}, "whole number"),
        ("a,b,w\nx,u,5\ny,v,2000000000000", {"count": "w"}, "limit"),
        ("a,b,w\nx,u,5\ny,v,1", {"count": "w", "columns": "a,w"}, "twice"),
        ("a,b,w\nx,u,5\ny,v,1", {"count": "w", "model": "a:c"}, "no column 'c'"),
        ("a,b,w\nx,u,5\ny,v,1", {"count": "w", "model": "a + + b"}, "character 4"),
        ("id,a,b,n\n1,x,u,5\n2,x,v,7\n3,y,u,7\n4,y,v,9", {}, "'id' has 4 different values"),
        ("A,B\nA,B\nB,B\nB,A\nA,A", {}, "--header or --no-header"),
        ("N,P\n0,x\n1,x\n0,y\n1,y", {}, "'N' may hold counts"),
        ("", {}, "no rows|empty"),
    ],
)
def test_bad_input_is_refused_with_its_cause(table_of, text, options, message):
    with pytest.raises(InputError, match=message):
        table_of(text, **options)


def test_a_column_named_like_counts_can_be_a_variable():
    frame = {"a": list("xyxy"), "n": [1, 2, 2, 2]}
    assert shortlaw.table(frame, raw=True).n == shortlaw.table(frame, model="a + n").n == 4


def test_a_header_that_looks_like_data_can_be_declared(table_of):
    result = table_of("A,B\nA,B\nB,B\nB,A\nA,A", header=True)
    assert (result.model, result.n) == ("A + B", 4)


def test_the_limits():
    with pytest.raises(DataError, match="from 1 to 16 variables"):
        shortlaw.table({f"v{k}": [0, 1] for k in range(17)})
    with pytest.raises(DataError, match="1,030,301 cells"):
        shortlaw.table({name: range(101) for name in "abc"}, raw=True)


@pytest.mark.parametrize("from_file", [False, True])
def test_levels_are_shown_as_they_were_given(tmp_path, from_file):
    columns = {
        "wet": [True] * 6,
        "kids": ["0", "1", "2+"] * 2,
        "ill": [True, False] * 3,
        "dose": [0, 1, 1] * 2,
    }
    path = tmp_path / "rows.csv"
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    assert shortlaw.table(path if from_file else columns, model="kids").variables == {
        "wet": ("true",),
        "kids": ("0", "1", "2+"),
        "ill": ("false", "true"),
        "dose": ("0", "1"),
    }


def test_a_slip_among_numbers_is_no_level():
    with pytest.raises(shortlaw.DataError, match="not a number"):
        shortlaw.table({"a": ["0", "1", "1", "l"], "b": list("xyxy")})
