"""Compiles ahead, so that a later process finds its kernels in the cache."""

from rlstudio.engine.run import Run
from rlstudio.experiment.experiment import Experiment


def warm_up(experiment: Experiment) -> None:
    """Compile, or load, all that training, evaluating and showing this experiment call."""
    run = Run(experiment)
    run.compile()
    run.advance(1)
    run.player.play(run.agent, 0)
    run.snapshot().agent.assess(run.learner.world.observation[None])
