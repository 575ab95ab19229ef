from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlstudio.errors import InputError
from rlstudio.storage.experiments import read_experiment
from rlstudio.storage.transitions import read_transitions

EXAMPLES = Path(__file__).parents[2] / "examples"
CLEAN = (EXAMPLES / "company.csv").read_text()
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        BODY.replace(",", "\t").replace(".", ","),
        CLEAN.replace("0.5", '"0,5"'),
        CLEAN.replace("0.5", "1/2"),
        CLEAN.replace("0.5", "50%"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\r\n,,,,\r\n"),
        CLEAN.replace("famous,advertise", "famous,Advertise"),
        "\ufeffState,Action,Next State,PROBABILITY,Reward\n" + BODY,
        "Company; a small, simple MDP\n\n" + CLEAN,
        "\n".join(",".join(["note", *line.split(",")[::-1]]) for line in CLEAN.splitlines()),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text):
    assert read_transitions(text) == read_transitions(CLEAN)


@pytest.mark.parametrize(
    ("row", "reward"),
    [
        ('a,x,a,1,"1,250"', 1250),
        ("a,x,a,1,1.250", 1.25),
        ("a;x;a;1,0;1.250", 1250),
        ("a;x;a;1,0;1,250", 1.25),
        ("a;x;a;1;−1.250,5", -1250.5),
    ],
)
def test_thousands_are_told_from_decimals_by_the_other_numbers(row, reward):
    assert read_transitions(row)[0].reward == reward


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;x;a;1;1,250", "row 1: 1,250 could hold a decimal mark"),
        ("title\n\n" + CLEAN.replace("0.5", "0.4", 1), "sum to 0.9, not 1; mend rows 4, 5"),
        (CLEAN.replace("0.5", "0,5"), "row 2 has more than 5 cells"),
        (CLEAN.replace("0.5", "half"), "row 2: the probability 'half' is not a number"),
        (CLEAN.replace("probability", "odds"), "should have one column probability"),
        (CLEAN.replace(",poor famous,1", ",Poor Famous,1"), "row 5: .* differ only in case"),
        ("", "expected the columns"),
    ],
)
def test_a_file_that_cannot_be_read_says_where(text, message):
    with pytest.raises(InputError, match=message):
        read_transitions(text)


@given(st.integers(0, len(CLEAN)), st.text(',;\t\n"./%-e01\0', max_size=4))
def test_a_damaged_file_is_an_mdp_or_an_input_error(place, junk):
    try:
        rows = read_transitions(CLEAN[:place] + junk + CLEAN[place + 1 :])
    except InputError:
        return
    assert sum(row.probability for row in rows) == pytest.approx(len({row[:2] for row in rows}))


def test_an_experiment_holds_its_rows_and_reads_only_its_own_folder(tmp_path):
    rows = read_experiment(EXAMPLES / "company.toml").environment.transitions
    assert rows == read_transitions(CLEAN)
    (tmp_path / "rows.csv").write_text(CLEAN)
    (tmp_path / "lab").mkdir()
    for name in ("../rows.csv", (tmp_path / "rows.csv").as_posix()):
        (tmp_path / "lab/a.toml").write_text(f'[environment]\nname="mdp"\ntransitions="{name}"')
        with pytest.raises(InputError, match="outside the experiment's folder"):
            read_experiment(tmp_path / "lab/a.toml")
