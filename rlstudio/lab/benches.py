"""Opens the bench that a setup names. Each can `advance`, `configure`, `report` and give `measures`."""

from rlstudio.lab.fitting import Fitting
from rlstudio.lab.remedies import Remedies
from rlstudio.lab.setup import LabSetup
from rlstudio.lab.stepping import Stepping

OpenBench = Fitting | Stepping | Remedies


def open_bench(setup: LabSetup) -> OpenBench:
    if setup.bench == "steps":
        return Stepping(setup)
    return Fitting(setup) if setup.bench == "fit" else Remedies(setup)
