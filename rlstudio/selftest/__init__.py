"""The checks of `rlstudio self-test`: whether an installation is whole, and computes soundly."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
