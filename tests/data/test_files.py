import contextlib
import io
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shortlaw.data.files import read_observations
from shortlaw.data.observations import Observations
from shortlaw.errors import DataError

Reader = Callable[..., Observations]

EXAMPLES = Path(__file__).parents[2] / "examples"
HEIGHTS = Observations((-225, 150, 400), (1, 1, 1), Fraction(1, 100))
TABLE = "site,height\nZürich,1.5\nBern,-2.25\nBern,4\n"
YEAR = "2020\n1\n2\n3\n4\n5\n"


@pytest.fixture
def read(tmp_path: Path) -> Reader:
    def read(content: str | bytes, name: str = "data.csv", **options: Any) -> Observations:
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return replace(read_observations(path, **options), column=None)

    return read


def test_the_examples() -> None:
    kicks = read_observations(EXAMPLES / "horse-kicks.csv", count="corps_years")
    assert kicks == Observations((0, 1, 2, 3, 4), (109, 65, 22, 3, 1), column="deaths")
    particles = read_observations(EXAMPLES / "rutherford-geiger.csv", count="intervals")
    assert particles.n == 2608
    assert 12 not in particles.cells
    eruptions = read_observations(EXAMPLES / "faithful.csv", column=" ERUPTIONS")
    assert (eruptions.n, eruptions.resolution_text, eruptions.column) == (272, "0.001", "eruptions")


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace("\n", "\n\n"),
        TABLE.replace("\n", ",\n"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " | "),
        TABLE.replace(",", "    "),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace("-", "\u2212"),
        TABLE.replace("Bern", '"Bern; ""old"",\ntown"'),
        TABLE + ",\n,\n  \n",
        TABLE + "Total,3.25\n",
        TABLE + "Total,3.25\n\nMeasured in May\n",
        TABLE + "\nSource: the survey\n# end\n",
        TABLE.replace("height\n", "height\n-,cm\n"),
        '"2020"\n1.5\n-2.25\n4\n',
        TABLE.replace("height\n", "height\n,(m)\n"),
        "Survey of 2024\n\n" + TABLE,
        "Survey,\n,\n" + TABLE,
        "# by hand, in May\n# 3 sites\n" + TABLE,
        "sep=,\n" + TABLE,
        "site      height in m\nNew York  1.5\nBern      -2.25\nSan José  4\n",
        "Survey of 2024\n\nsite height\nA 1.5\nB -2.25\nC 4\n",
        '"site" "height"\n"1" "A" 1.5\n"2" "B" -2.25\n"3" "C" 4\n',
        "  site  height\n0    A     1.5\n1    B   -2.25\n2    C       4\n",
        "site\theight\n1\tA\t1.5\n2\tB\t-2.25\n3\tC\t4\n",
        "# site height\nA 1.5\nB -2.25\nC 4\n",
        "| site | height |\n|---|---:|\n| A | 1.5 |\n| B | -2.25 |\n| C | 4 |\n",
        "price\nR$ 1,5\nR$ -2,25\nR$ 4\n",
        "price\n1.5 USD\n-2.25 USD\n4 USD\n",
        f"```csv\n{TABLE}```\n",
        ",height\n0,1.5\n1,-2.25\n2,4\n",
        ",0\n0,1.5\n1,-2.25\n2,4\n",
        'site,  height\nA,     "1.5"\nB,     "-2.25"\nC,     4\n',
        "# site,height\nA,1.5\nB,-2.25\nC,4\n",
        'site,height\nA,"1,5"\nB,"-2,25"\nC,4\n',
        "height\n1,5\n-2,25\n4\n",
        "height\n1,5\n-2,25\n4,0\n",
        "Survey\n\nheight\n1.5\n-2.25\n4\n",
        "height\r\r\n1.5\r\r\n-2.25\r\r\n4\r\r\n",
        "price\n$1.5\n-$2.25\n$4\n",
        "1.5\n-2.25\n4",
        "1.5,\n-2.25,\n4\n",
        "1,5\n-2,25\n4\n",
        "1.5,-2.25,4",
        "[1.5, -2.25, 4]\n",
        "1.5 -2.25  4\n",
        "1,5; -2,25; 4",
        "1,5 -2,25 4",
        "# heights\n1.5, -2.25, 4\n",
    ],
)
def test_ways_to_write_one_column(read: Reader, content: str | bytes) -> None:
    assert read(content) == HEIGHTS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(read: Reader, encoding: str) -> None:
    assert read(TABLE.encode(encoding), column="site").labels == ("Bern", "Zürich")
    assert read("10\n20\n30\n".encode(encoding)).cells == (10, 20, 30)


def test_an_accent_far_down_the_file(read: Reader) -> None:
    assert read("site\n" + "Bern\n" * 50_000 + "Zürich\n").labels == ("Bern", "Zürich")


@pytest.mark.parametrize("name", ['it\'s "x".csv', "[a]*?.csv", "x.gz"])
def test_file_names_mean_nothing(read: Reader, name: str) -> None:
    assert read(TABLE, name) == HEIGHTS


def test_column_names_stay_text(read: Reader) -> None:
    name = "x'); DROP TABLE t; --"
    assert read(f"a,{name}\n1,2\n3,4\n5,6\n", column=name).cells == (2, 4, 6)


def test_standard_input(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"1.5\n-2.25\n4\n")))
    assert read_observations("-") == HEIGHTS


@pytest.mark.parametrize(
    "content",
    [
        "1.5, , NA, 2.5",
        "1.5\n\nNA\n2.5\n\n",
        "NA\nnan\n1.5\n2.5",
        'x\nNA\n1.5\n2.5\n""\n',
        "a,x\nu,\nv,1.5\nw\ny,2.5",
    ],
)
def test_missing_values(read: Reader, content: str | bytes) -> None:
    assert read(content) == Observations((15, 25), (1, 1), Fraction(1, 10), dropped=2)


@pytest.mark.parametrize(
    ("content", "options", "cells"),
    [
        ("7", {}, (7,)),
        ("x\n7", {}, (7,)),
        ("a,x\nu,7", {}, (7,)),
        ("9007199254740993\n9007199254740992", {}, (2**53, 2**53 + 1)),
        ("x\n0.15\n0.24", {"resolution": "0.1"}, (2,)),
        ("1,5\n2,6\n", {"column": "2"}, (5, 6)),
        ("1 5\n2 6\n", {"column": "2"}, (5, 6)),
        ("land,2020,2021\nA,1,2\nB,3,4\n", {"column": "2021"}, (2, 4)),
        ("Survey\nx\n1\n2\n", {"column": "x"}, (1, 2)),
        ("100m\n10\n11\n", {"column": "100m"}, (10, 11)),
        ("a,b\nmin,kg\n1,2\n3,4\n", {"column": "b"}, (2, 4)),
        ("#,x\n1,5\n2,6\n", {"column": "x"}, (5, 6)),
        ("x\n1,234.5\n7\n", {}, (70, 12345)),
        ("x\n1 234\n2 345\n", {}, (1234, 2345)),
        ("x;y\n1.234;0,5\n987;1,5\n", {"column": "x"}, (987, 1234)),
        ("x;y\n1,234;a\n2,345;b\n", {}, (1234, 2345)),
        ("x\n1,234\n2,345\n", {"decimal": "point"}, (1234, 2345)),
        ("1,5\n2,6\n", {"decimal": "comma"}, (15, 26)),
        ("x\n1.250\n980\n", {"decimal": "comma"}, (980, 1250)),
        ("x\n1.250\n980\n", {"decimal": "point"}, (1250, 980_000)),
        ("x\n1.250\n2.375\n3\n", {}, (1250, 2375, 3000)),
        ('x,y\n"1,234",0.5\n"2,345",1\n', {"column": "x"}, (1234, 2345)),
        ("x;y\n1.250;0.5\n2.375;1\n", {"column": "x", "resolution": 1}, (1, 2)),
        ("Year,2024\nRows,3\n\na,x\nu,1\nv,2\nw,3\n", {"column": "x"}, (1, 2, 3)),
        ("# x\n1\n2\n", {"column": "x"}, (1, 2)),
        ("# two columns\n1 5\n2 6\n", {"column": 2}, (5, 6)),
        ("n,température\n1,5\n2,6\n", {"column": "Temperature"}, (5, 6)),
        (YEAR, {"header": True}, (1, 2, 3, 4, 5)),
        (YEAR, {"column": "2020"}, (1, 2, 3, 4, 5)),
        (YEAR, {"header": False}, (1, 2, 3, 4, 5, 2020)),
        ("0,1\n5,7\n6,8\n", {"column": "1", "header": True}, (7, 8)),
        ("0\n1\n2\n3\n4\n5\n", {}, (0, 1, 2, 3, 4, 5)),
        (",0,1\n0,5,7\n1,6,8\n", {"column": "1"}, (7, 8)),
        ("2020\n1500\n900\n300\n", {}, (300, 900, 1500, 2020)),
        ("2020\n1990\n2005\n1975\n", {}, (1975, 1990, 2005, 2020)),
        ("1990,1991\n2003,2004\n", {"column": "2"}, (1991, 2004)),
        ("kind,x\ntotal,1\npart,2\ntotal,4\n", {}, (1, 2, 4)),
    ],
)
def test_small_files(
    read: Reader, content: str | bytes, options: dict[str, Any], cells: tuple[int, ...]
) -> None:
    assert read(content, **options).cells == cells


@pytest.mark.parametrize("content", ["side\nH\nT\nH\n", "H\nT\nH\n", "Tosses\n\nside\nH\nT\nH\n"])
def test_labels(read: Reader, content: str | bytes) -> None:
    column = "side" if "Tosses" in content else None
    assert read(content, column=column) == Observations((0, 1), (2, 1), labels=("H", "T"))


def test_a_first_label_is_kept(read: Reader) -> None:
    assert read("Rome\nBern\nOslo\n", header=False).n == 3
    assert read("Rome\nBern\nOslo\n", header=True).n == read("city\nBern\nOslo\n").n == 2
    assert read("a,u\nb,v\na,u\n", column="2").counts == (2, 1)


def test_control_characters_in_a_short_file(read: Reader) -> None:
    assert read("x\n\x1b[2J\na\x07\n").labels == ("\x1b[2J", "a\x07")


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1250", "Łódź Kraków Gdańsk Poznań"),
        ("cp1250", "mały duży średni"),
        ("cp1257", "Rīga Liepāja Jelgava"),
        ("cp1257", "Cēsis Jūrmala Daugavpils"),
        ("cp1257", "Klaipėda Šiauliai Panevėžys"),
        ("cp1251", "Москва Казань"),
        ("cp1253", "Αθήνα Πάτρα"),
        ("cp1254", "Ayd\u0131n Eskişehir Muğla"),
        ("gbk", "北京 上海 广州"),
        ("cp932", "東京 大阪 さいたま"),
        ("cp1252", "café tea"),
        ("cp1252", "café £5 cake"),
        ("cp1252", "Málaga Logroño León"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 20])
def test_code_pages(read: Reader, encoding: str, labels: str, repeats: int) -> None:
    rows = (f"{label},{i}\r\n" for i, label in enumerate(labels.split() * repeats))
    data = read("".join(["site,x\r\n", *rows]).encode(encoding), column="site")
    assert data.labels == tuple(sorted(labels.split()))
    assert "name its --encoding" in data.assumed[0]


@pytest.mark.parametrize(
    "content", ["£5\n", "price\r\n£5\r\n", "item,Price (£)\ncafé,£5\ntea,£5\n", "x\n5 €\n"]
)
def test_prices_in_the_western_page(read: Reader, content: str) -> None:
    assert read(content.encode("cp1252")).cells == (5,)


def test_a_named_encoding_is_believed(read: Reader) -> None:
    assert read("site\nŁódź\nŁódź\n".encode("cp852"), encoding="cp852").labels == ("Łódź",)


def test_western_words_pass(read: Reader) -> None:
    words = {
        "Ísafjörður",
        "São Paulo",
        "coração",
        "Größe",
        "créée",
        "€€€",
        "é",
        "kg/m³",
        "ÅRHUS",
        "l\u2019été",
    }
    assert set(read("\n".join(["word", *sorted(words)]).encode("cp1252")).labels) == words


@pytest.mark.parametrize(
    ("content", "settled", "words"),
    [
        (b"2020\n1500\n2500\n1800\n", {"header": False}, "Row 1, with '2020', was read as data"),
        (b"0\n1\n0\n2\n", {"header": True}, "Row 1, with '0', was read as data"),
        (b"maybe\nyes\nno\nyes\nno\n", {"header": False}, "'maybe' was read as the column's name"),
        (b"New York\nBern\nOslo\nBern\n", {"column": "New York"}, "say --no-header"),
        (
            "\n".join(["name", "Казань", "Bern"]).encode("cp1251"),
            {"encoding": "cp1251"},
            "read as Windows-1251",
        ),
        ("name\nÅrhus\nTromsø\n".encode("cp1252"), {"encoding": "cp1252"}, "read as Windows-1252"),
        (b"name\nZ\xfcrich\nBern\n", {"encoding": "cp1252"}, "read as Windows-1252"),
    ],
)
def test_what_the_file_leaves_open_is_told(
    read: Reader, content: bytes, settled: dict[str, Any], words: str
) -> None:
    (doubt,) = read(content).assumed
    assert words in doubt
    assert read(content, **settled).assumed == ()


@pytest.mark.parametrize("content", [b"side\nH\nT\nH\nT\n", b"3\n1\n4\n", TABLE.encode("cp1252")])
def test_a_plain_file_needs_no_assumption(read: Reader, content: bytes) -> None:
    assert read(content).assumed == ()


def test_codes_that_would_merge_as_numbers_are_labels(read: Reader) -> None:
    codes = read("code\n007\n7\nNA\n12\n")
    assert (codes.labels, codes.dropped) == (("007", "12", "7"), 1)
    assert "'007' and '7' were read as labels" in codes.assumed[0]
    assert read("y,code\n1,07\n2,7\n", column="y", given="code").inputs[0].labels == ("07", "7")
    for options in {"decimal": "point"}, {"resolution": 1}:
        assert read("code\n007\n7\n12\n", **options).cells == (7, 12)
    assert read("month\n07\n08\n12\n").assumed == ()


def test_true_is_1_even_if_no_row_is_false(read: Reader) -> None:
    assert read("ok\nTRUE\ntrue\n") == Observations((1,), (2,), labels=("false", "true"))


def test_true_and_false_in_any_case(read: Reader) -> None:
    assert read("ok\nTRUE\nfalse\nTrue\n") == Observations((0, 1), (1, 2), labels=("false", "true"))
    assert read("ok\nYES\nno\nyes\n") == Observations((0, 1), (1, 2), labels=("no", "yes"))


def test_a_frequency_table(read: Reader) -> None:
    table = 'x,n\n0,3000000000\n0.5,0\n1,2e9\n1,"1,000"\n2,4.0\nNA,5\n,\nTotal,5000001009\n'
    assert read(table, count="n") == Observations((0, 1, 2), (3 * 10**9, 2 * 10**9 + 1000, 4), dropped=5)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("x\n", {}, "no rows"),
        ("a,b\n", {}, "no rows"),
        ("x\nNA\nNA\n", {}, "every value is missing"),
        (b"PK\x03\x04" + bytes(range(256)), {}, "zip archive"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "as text"),
        ("a,b\n1,2\n", {}, "--column. The columns are 'a', 'b'"),
        ("a,\x1b[2Jb\n" + "1,2\n" * 99, {"column": "c"}, r"no column 'c'. The columns are 'a', '\\x1b\[2Jb'"),
        ("a,a\n1,2\n", {"column": "a"}, "2 columns are called"),
        ("a,b\n1,2\n", {"column": "a", "count": "a"}, "two different columns"),
        ('Title\n\na,x\n"u\nv",1\n\nw,2\ny,3O\nz,4\n', {}, "Row 8 of column 'x' holds '3O'"),
        ("1.5x\n2\n3\n", {}, "Row 1 holds '1.5x'"),
        ("1, 2, x, 4", {}, "Item 3 of the list holds 'x'"),
        ("x\nfurlongs\n1\n2\n", {}, "Row 2 .* units"),
        ("x\n1\n-Inf\n", {}, "Row 3 .* infinity"),
        ("x\n1e999999999\n", {}, "Row 2 .* out of range"),
        ("x\n" + "7" * 5000, {}, "Row 2 .* out of range"),
        ("x\n" + "7" * 200_000, {}, "Row 2 .* out of range"),
        ("1,5\n2,6\n", {}, "no header.*decimals"),
        ("1,5", {}, "decimals or separate"),
        ("x\n1,234\n2,345\n", {}, "decimals or thousands"),
        ("x\n1,5\n2.5\n3.5\n", {}, "Row 2 .* mixes decimal points and commas"),
        ("x\n<0.5\n<0.5\n1.2\n<0.5\n", {}, "Row 2 .* not a number"),
        ("x\n1.5 2\n3.5 4\n", {}, "Row 2 .* more beside it"),
        ("x\n5%\n0.5\n", {}, "another unit"),
        ("weight\n5 kg\n6 kg\n", {}, "Row 2 .* unit"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", {"column": "a"}, "Row 2 has 4 fields"),
        ("a b\n1 2\n3\n4 5\n", {"column": "a"}, "Row 3 has 1 field"),
        ('x,a\n1,u\n2,"v\n3,w\n4,y\n', {}, "Row 3 has a quote"),
        ("x\n10\n20\n35\n40\n51\n156\n", {}, "Row 7 .* total"),
        ("x\n" + "1\n2\n" * 5 + "15\n", {}, "Row 12 .* total"),
        ("x\n" + "10.4\n20.4\n" * 5 + "154\n", {"resolution": 1}, "Row 12 .* total"),
        ("x\n-10\n200\n35\n-40\n51\n236\n", {}, "Row 7 .* total"),
        ("My survey\ncolour\nred\nblue\nred\n", {}, "'My survey' or, below a title, 'colour'"),
        ("a,b,n\nu,v,3\nu,Total,3\nw,v,4\nw,Total,4\n", {}, "Row 3 holds 'Total'"),
        ("a x\nu 1\nv 2\n\na x\nw 3\ny 4\n", {}, "Row 5 of column 'x'"),
        ("a,x\nu,1\nv,2\na,x\nu,3\nv,4\n", {"column": "a"}, "Row 4 is the same as the header"),
        ("a,x\nu,1\na,x\nv,4\n", {"column": "a", "header": True}, "Row 3 is the same as the header"),
        ("Maybe\n" + "yes\nno\n" * 300 + "Maybe\n", {}, "Row 602 is the same as the header.*--no-header"),
        ("a,x\nTotal,4\nu,1\nv,3\n", {}, "Row 2 holds 'Total'"),
        ("a,x\nu,1\nv,3\nNorth Total,4\nw,2\nGrand Total,6\n", {}, "Row 4 holds 'North Total'"),
        ("x\n1.250\n980\n", {}, "Row 2 .* point may mark decimals or thousands.*--decimal"),
        ("a;x\nu;1.250\nv;2.375\n", {}, "decimals or thousands"),
        ("x\n1\n", {"decimal": "dot"}, "'point' or 'comma'"),
        (YEAR, {}, "Row 1 holds '2020'.*--header or --no-header"),
        ("0\n" + "".join(f"{k / 7 - 1.5}\n" for k in range(30)), {}, "Row 1 holds '0'"),
        ("land,2020\n" + "".join(f"A,{k}\n" for k in range(9)), {"column": "2"}, "Row 1 holds '2020'"),
        ("2020\n15\n1400\n300\n20\n", {}, "Row 1 holds '2020'"),
        ("2020\n1,5\n2,5\n1\n", {}, "Row 1 holds '2020'"),
        ("202001\n1\n2\n3\n", {}, "Row 1 holds '202001'"),
        ("30\n$15\n$25\n$35\n$12\n$41\n", {}, "Row 1 holds '30'"),
        ("2019,2020\n1500,1700\n2500,2100\n", {"column": "1"}, "Row 1 holds '2019'"),
        ("0,1,2\n5,3,1\n0,7,1\n", {"column": "1"}, "Row 1 holds '0'"),
        ("land,2020\nA,1500\nB,2500\n", {}, "holds names, say --header"),
        ("a,x\nu,1\nv,2,,\nw,3\n", {}, "Row 3 has 4 fields"),
        ("Rome\nBern\nOslo\nBern\n", {}, "Row 1 holds 'Rome'.*--header"),
        ("a,x\nu,1\nv,3\nMean,2\n", {}, "Row 4 holds 'Mean'"),
        ("Tosses\n\nside\nH\nT\nH\n", {}, "'Tosses' or, below a title, 'side'"),
        ("x,n\n1,2\n2,-1\n", {"count": "n"}, "Row 3 of column 'n' .* whole number"),
        ("x,n\n1,2\n2,\n", {"count": "n"}, "Row 3 of column 'n'"),
        ("x,n\n1,2\n2,1.500\n", {"count": "n"}, "Row 3 of column 'n'"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusals(read: Reader, content: str | bytes, options: dict[str, Any], message: str) -> None:
    with pytest.raises(DataError, match=message):
        read(content, **options)


def test_a_folder_and_a_missing_file(tmp_path: Path) -> None:
    with pytest.raises(DataError, match="is a directory"):
        read_observations(tmp_path)
    with pytest.raises(DataError, match=r"absent\.csv.*no such file"):
        read_observations(tmp_path / "absent.csv")


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([*'12.,;-"# \t\n\n\n', "x", "NA", "Total", "e9", "é"])))
def test_any_text_is_read_or_refused(tmp_path_factory: pytest.TempPathFactory, pieces: list[str]) -> None:
    path = tmp_path_factory.getbasetemp() / "scraps.csv"
    path.write_bytes("".join(pieces).encode())
    with contextlib.suppress(DataError):
        assert read_observations(path).n > 0
