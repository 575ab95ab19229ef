import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlstudio import InputError
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.keys import changed, changes_between, is_live_change, parse_value
from rlstudio.experiment.validation import all_keys
from rlstudio.storage.experiments import experiment_text, read_experiment, write_experiment
from rlstudio.storage.presets import preset_names, read_preset


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"learner.discont": 1},
            "learner.discont: there is no such setting. Did you mean discount?",
        ),
        ({"int": 1}, "int: there is no such setting"),
        ({"discount": 1}, "Did you mean learner.discount?"),
        ({"learner.discount": 2}, "learner.discount: should be at most 1, not 2"),
        ({"learner.discount": float("nan")}, "finite"),
        ({"learner.discount": True}, "not true or false"),
        ({"learner.rule": "q-lerning"}, "Did you mean q-learning?"),
        ({"learner.learning_rate": "fast"}, "not a number or one of 1/n"),
        ({"learner.learning_rate": {"start": 1, "end": 0}}, "learner.learning_rate.steps"),
        ({"exploration.epsilon": {"start": 2, "end": 0, "steps": 9}}, "between 0 and 1"),
        ({"model.layers.5.units": 3}, "2 items"),
        ({"model.layers.1.units": 0}, "model.layers.1.units"),
        ({"model.kind": "linear", "learner.learning_rate": "1/n"}, "only a table counts visits"),
        ({"learner.rule": "monte-carlo", "replay": {}}, "turn Replay off"),
        ({"learner.trace_decay": 0.5, "model.kind": "network"}, "table or features"),
    ],
)
def test_a_bad_setting_is_named_with_its_remedy(changes, message):
    with pytest.raises(InputError) as caught:
        changed(Experiment(), changes)
    assert message in str(caught.value)


def test_case_and_separators_do_not_matter():
    typed = changed(Experiment(), {"Learner.Learning-Rate": 0.5, "learner.rule": "Expected_Sarsa"})
    assert (typed.learner.learning_rate, typed.learner.rule) == (0.5, "expected-sarsa")


def test_sections_switch_on_and_off():
    on = changed(Experiment(), {"replay": True})
    assert on.replay.batch_size == 32
    assert changed(on, {"replay": parse_value("none")}) == Experiment()
    assert not is_live_change(Experiment(), on)
    assert is_live_change(on, changed(on, {"replay.updates": 4}))


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_is_described_and_survives_being_written(name, tmp_path):
    preset = read_preset(name)
    assert preset.title
    assert preset.description
    write_experiment(preset, tmp_path / "copy.toml")
    assert read_experiment(tmp_path / "copy.toml") == preset


def test_a_newer_format_is_refused(tmp_path):
    assert tomllib.loads(experiment_text(Experiment()))["format"] == 1
    (tmp_path / "new.toml").write_text("format = 2\nseed = 1")
    with pytest.raises(InputError, match="newer release"):
        read_experiment(tmp_path / "new.toml")


SCALARS = st.none() | st.booleans() | st.integers(-2, 200) | st.floats() | st.text(max_size=4)
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.text(max_size=3), SCALARS)


@pytest.mark.parametrize("key", list(all_keys(Experiment)))
@given(value=VALUES)
def test_any_value_is_taken_or_refused_with_a_reason(key, value):
    start = Experiment()
    try:
        result = changed(start, {key: value})
    except InputError as error:
        assert error.reason
    else:
        assert changed(start, changes_between(start, result)) == result


def test_changing_leaves_the_callers_data_alone():
    replay = {"capacity": 9}
    assert changed(Experiment(), {"replay": replay, "replay.updates": 2}).replay.updates == 2
    assert replay == {"capacity": 9}


def test_a_kind_given_as_a_word_survives_a_change_inside_it():
    features = changed(
        Experiment(), {"model.features": "tiles", "model.features.tiles": 4}
    ).model.features
    assert (features.kind, features.tiles) == ("tiles", 4)
