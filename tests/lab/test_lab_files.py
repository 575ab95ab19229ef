import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlstudio.errors import InputError
from rlstudio.lab.datasets import make_dataset
from rlstudio.lab.setup import LabSetup
from rlstudio.selftest.workbooks import write_workbook
from rlstudio.storage.labs import example_names, read_example, read_lab, write_lab
from rlstudio.storage.points import read_columns
from rlstudio.storage.tables import cell_number, parse_table


def columns_of(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return read_columns(tmp_path / "table.csv")


@pytest.mark.parametrize("name", example_names())
def test_a_saved_setup_reads_back_equal(name, tmp_path):
    setup = read_example(name).changed({"data.points": [[0.5, 1]], "pace": None})
    write_lab(setup, tmp_path / "saved.rllab")
    assert read_lab(tmp_path / "saved.rllab") == setup


@pytest.mark.parametrize(
    ("text", "words"),
    [("format = 2\nseed = 1", "newer release"), ("[data]\nnois = 1", "noise"), ("[", "TOML")],
)
def test_a_bad_setup_file_says_why(text, words, tmp_path):
    (tmp_path / "bad.rllab").write_text(text)
    with pytest.raises(InputError, match=words):
        read_lab(tmp_path / "bad.rllab")


@pytest.mark.parametrize(
    "text",
    [
        "age,pay\n1.5,2000\n-3,4.25\n",
        "age,pay\n-,-\n1.5,2 000\n-3,4.25\n",
        "\ufeffSurvey of pay\r\n\r\nage;pay\r\n1,5;2.000\r\n;\r\n-3;4,25\r\n",
        'age\tpay\n1.5\t"2,000"\nage\tpay\n−3\t4.25',
        "name,age,pay\nAda,1.5,2e3\nBo,7,NA\nCy,,3\nDi,-3,4.25\n",
        "# made by me\n# age pay\n1.500e+00 2.000e+03\n-3.000e+00 4.250e+00\n# the end\n",
        "   age      pay\n0  1.5  2000.00\n1 -3.0     4.25\n",
        ",Unnamed: 0,age,pay\n0,0,1.5,2000.0\n1,1,-3.0,4.25\n",
        '"age" "pay"\n"1" 1,5 2000\n"2" -3 4,25\n',
        'Year,2024\nshop,age,pay\nA,150%,"$2,000.00"\nB,-300%,$4.25\nTotal,-150%,"$2,004.25"\n',
        "shop,age,pay\nA,3/2,2000\nB,(3),4.25\n,-1.5,2004.25\n\nSource: our books,,\n",
    ],
)
def test_a_table_reads_as_people_save_it(text, tmp_path):
    columns = columns_of(tmp_path, text)
    assert list(columns.names.values()) == ["age", "pay"]
    assert columns.points(*columns.names) == [(1.5, 2000), (-3, 4.25)]


def test_a_table_needs_no_header_and_any_two_columns_will_do(tmp_path):
    assert columns_of(tmp_path, "1,2,3\n4,5,6").points(2, 0) == [(3, 1), (6, 4)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\nx,y", "no two columns"),
        ("a,b\n1,2\n3,4\n5,many", "row 4: 'many' in b"),
        ("a,b\nabout 1,2\n3,4\n5,6", "row 2"),
        ("a,b\n1,2\n3,4\n5,inf", "row 4"),
        ("a;b\n1;2.000\n3;4", "row 2"),
        ("a,b\n1,2\n3,4\n1,5,2", "row 4 has more cells"),
        ("a,b\n" + "1,2\n" * 100_001, "100,000 rows"),
    ],
    ids=range(7),
)
def test_a_bad_table_names_the_cause(text, words, tmp_path):
    with pytest.raises(InputError, match=words):
        columns_of(tmp_path, text).points(0, 1)


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("month,2022,2023\n1,4.1,4.4\n2,5.0,5.2", ["month", "2022", "2023"], (4.1, 4.4)),
        ("country,2020,2021\nA,1,2\nB,2,3", ["2020", "2021"], (1, 2)),
        (",0,1\n0,10,22\n1,11,23", ["0", "1"], (10, 22)),
        ("0,1\n10.5,22.0\n10.6,23.5", ["0", "1"], (10.5, 22)),
        (",y\n0,1.5\n1,2.5", ["row index", "y"], (0, 1.5)),
        ("0,1\n1,3\n2,5", ["column 1", "column 2"], (0, 1)),
        ("0,1,2\n1,2,4\n2,3,6", ["column 1", "column 2", "column 3"], (1, 2)),
        ("1990,1995\n1991,1997", ["column 1", "column 2"], (1990, 1995)),
    ],
)
def test_numbers_are_headings_only_where_they_cannot_be_data(text, names, first, tmp_path):
    columns = columns_of(tmp_path, text)
    assert list(columns.names.values()) == names
    assert columns.points(*list(columns.names)[-2:])[0] == first


def test_a_column_that_starts_late_is_offered(tmp_path):
    columns = columns_of(tmp_path, "day,rain,yield\n" + "1,2.0,\n" * 300 + "5,2.5,8.1\n6,1,6.4\n")
    assert list(columns.names.values()) == ["day", "rain", "yield"]
    assert columns.points(1, 2) == [(2.5, 8.1), (1, 6.4)]


def test_a_workbook_gives_its_numbers_exactly_and_its_text_as_a_file_would(tmp_path):
    path = tmp_path / "book.xlsx"
    for rows in ([[1.125, 2000], [-3, 4.25]], [["1,125", "2.000"], ["-3", "4,25"]]):
        write_workbook(path, {"Read me": [["Words"]], "Data": [["age", "pay"], *rows]})
        columns = read_columns(path)
        assert (columns.table.sheet, columns.points(0, 1)) == ("Data", [(1.125, 2000), (-3, 4.25)])
    whole = path.read_bytes()
    for damaged in (whole[:200], re.sub(b"(PK\1\2..)\x14", b"\\1\xf0", whole)):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="cannot be read as a workbook"):
            read_columns(path)


@given(
    st.lists(st.tuples(*[st.integers(-(10**7), 10**7).map(lambda n: n / 100)] * 2), min_size=2),
    st.sampled_from([",.", ";,", ";.", "\t,", "\t.", " .", " ,", "|."]),
    st.sampled_from(["", "A title\n\n"]),
)
def test_numbers_survive_any_separator_and_decimal_mark(points, marks, title):
    separator, decimal = marks
    lines = [separator.join(f"{x:.2f}".replace(".", decimal) for x in point) for point in points]
    table = parse_table(title + "\n".join([f"x{separator}y", *lines]), 1000)
    assert table.header == ["x", "y"]
    read = [tuple(cell_number(x, table.decimal, 0) for x in row) for row in table.rows.values()]
    assert read == points


def test_a_noise_of_minus_zero_is_none():
    setups = (LabSetup(data={"name": "sine", "noise": noise}) for noise in (-0.0, 0.0))
    first, second = map(make_dataset, setups)
    assert repr(first) == repr(second)
