"""The errors that a user can mend. Everything else is a fault of ours."""


class InputError(ValueError):
    """Bad input, in the user's words. `key` is the dotted setting at fault, where there is one."""

    def __init__(self, reason: str, key: str = "") -> None:
        super().__init__(reason, key)
        self.reason = reason
        self.key = key

    def __str__(self) -> str:
        return f"{self.key}: {self.reason}" if self.key else self.reason
