"""The `model.features` setting: the numbers that stand for an observation."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from rlstudio.experiment.setting import Section, setting

FeatureKind = Literal[
    "auto", "raw", "one-hot", "tiles", "polynomial", "radial-basis", "fourier", "typed"
]


def _of_kind(*kinds: str) -> Any:
    return lambda experiment: experiment.model.features.kind in kinds


class Features(Section):
    kind: FeatureKind = setting(
        "auto",
        "Features",
        "How an observation becomes inputs. Auto is one-hot in a finite world and raw elsewhere.",
        main=True,
    )
    bias: bool = setting(
        True,
        "Bias",
        "Add a feature that is always 1.",
        when=lambda e: e.model.kind == "linear" and _of_kind("auto", "raw")(e),
    )
    scaled: bool = setting(
        False,
        "Scale inputs",
        "Map each number's working range onto -1 to 1.",
        when=_of_kind("auto", "raw"),
    )
    tilings: int = setting(
        8,
        "Tilings",
        "How many offset grids cover the space. They share the learning rate.",
        ge=1,
        le=256,
        log=True,
        when=_of_kind("tiles"),
    )
    tiles: int = setting(
        8,
        "Tiles",
        "Tiles across each dimension of one tiling.",
        ge=1,
        le=1000,
        log=True,
        when=_of_kind("tiles"),
    )
    degree: int = setting(
        2,
        "Degree",
        "The highest power, or frequency, in each dimension.",
        ge=1,
        le=100,
        when=_of_kind("polynomial", "fourier"),
    )
    centres: int = setting(
        5, "Centres", "Bumps across each dimension.", ge=2, le=1000, when=_of_kind("radial-basis")
    )
    values: dict[str, tuple[Annotated[float, Field(ge=-1e12, le=1e12)], ...]] = setting(
        {},
        "Features by state",
        "Each state's name, with its list of numbers.",
        when=_of_kind("typed"),
    )

    @model_validator(mode="before")
    @classmethod
    def _from_a_word(cls, given: Any) -> Any:
        return {"kind": given} if isinstance(given, str) else given
