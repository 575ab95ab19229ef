"""Opens the bench that a setup names. Each has `advance`, `configure`, `report` and `measures`."""

from rlstudio.lab.fitting import Fitting
from rlstudio.lab.remedies import Remedies
from rlstudio.lab.setup import LabSetup
from rlstudio.lab.stepping import Stepping

OpenBench = Fitting | Stepping | Remedies


def open_bench(setup: LabSetup) -> OpenBench:
    if setup.bench == "steps":
        return Stepping(setup)
    return Fitting(setup) if setup.bench == "fit" else Remedies(setup)
