"""The `environment` section: which world, and how it is set up."""

from rlstudio.experiment.setting import MOST_STEPS, Section, setting


class Environment(Section):
    name: str = setting(
        "CartPole-v1",
        "World",
        "A built-in world, or any Gymnasium id with discrete actions.",
        main=True,
    )
    time_limit: int | None = setting(
        None,
        "Time limit",
        "An episode is cut off after this long. By default, the world's own.",
        unit="steps",
        ge=1,
        le=MOST_STEPS,
        log=True,
        live=True,
    )
    reward_noise: float = setting(
        0.0,
        "Reward noise",
        "Standard deviation of Gaussian noise added to each training reward.",
        ge=0,
        le=1e6,
        live=True,
    )
