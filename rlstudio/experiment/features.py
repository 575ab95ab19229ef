"""The `model.features` setting: the numbers that stand for an observation."""

from typing import Any, Literal

from pydantic import model_validator

from rlstudio.experiment.setting import Section, setting


def _of_kind(*kinds: str) -> Any:
    return lambda experiment: experiment.model.features.kind in kinds


class Features(Section):
    kind: Literal["auto", "raw", "one-hot", "tiles"] = setting(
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

    @model_validator(mode="before")
    @classmethod
    def _from_a_word(cls, given: Any) -> Any:
        return {"kind": given} if isinstance(given, str) else given
