import contextlib
import io
import json

import pytest

from rlstudio.cli.main import main
from rlstudio.studies.pools import LocalPool


@pytest.fixture(scope="package")
def pool():
    with LocalPool(2) as workers:
        yield workers


@pytest.fixture
def command():
    """Runs `rlstudio WORDS`, and gives its status, its output (parsed, if JSON) and its errors."""

    def run(*words):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main([str(word) for word in words])
        text = out.getvalue()
        return status, json.loads(text) if "--json" in words and text else text, err.getvalue()

    return run
