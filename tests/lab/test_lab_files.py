import pytest

from rlstudio.errors import InputError
from rlstudio.storage.labs import example_names, read_example, read_lab, write_lab
from rlstudio.storage.points import read_columns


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
