import rlstudio
from rlstudio.cli.main import main
from rlstudio.engine.run import Run
from rlstudio.paths import user_folder


def test_an_unexpected_error_is_logged_and_the_run_is_rescued(monkeypatch, capsys):
    advance = Run.advance

    def advance_then_fail(run, steps):
        advance(run, 123)
        raise ZeroDivisionError("odd")

    monkeypatch.setattr(Run, "advance", advance_then_fail)
    assert main(["run", "cliff-sarsa", "--steps", "1000"]) == 1
    log = user_folder("log") / "errors.log"
    (saved,) = (user_folder("data") / "unsaved").iterdir()
    assert "advance_then_fail" in log.read_text()
    assert rlstudio.load(saved).steps == 123
    told = capsys.readouterr().err
    assert all(str(each) in told for each in ("ZeroDivisionError: odd", log, saved))
    assert "Traceback" not in told
