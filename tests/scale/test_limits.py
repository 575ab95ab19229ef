import json
import os
import re
import subprocess
import sys
from pathlib import Path

import past_limits
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds to a memory cap")


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("limits"))
    own = {f"RLSTUDIO_{kind}_DIR": home for kind in ("CONFIG", "DATA", "LOG")}
    # Each thread of a numerical library reserves address space, which the cap counts.
    own |= {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, past_limits.__file__]
    return json.loads(subprocess.check_output(command, env=os.environ | own))


@pytest.mark.parametrize("name", past_limits.CASES)
def test_input_past_a_limit_is_refused_by_name_in_little_memory(name, refusals):
    assert re.search(past_limits.CASES[name][1], refusals[name]["message"])
