import subprocess
import sys

import pytest

import rlstudio


@pytest.mark.parametrize(
    ("preset", "bar"), [("cartpole-dqn", 475), ("mountaincar-dqn", -110), ("pendulum-dqn", -200)]
)
def test_a_dqn_preset_learns(preset, bar):
    run = rlstudio.load(preset)
    assert run.evaluate(20).mean_return < bar - 50
    run.train()
    assert run.evaluate(100).mean_return >= bar


def test_a_compiled_network_does_not_import_torch():
    script = "import sys, rlstudio; rlstudio.load('cartpole-dqn').advance(600); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "numba" in loaded.split() and "torch" not in loaded.split()
