"""The error whose text is shown to the user as it is."""

from collections.abc import Collection


class InputError(ValueError):
    """A job cannot go on, for a reason that the user can put right."""


def require_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{what} is '{value}', but must be one of: {', '.join(choices)}.")
