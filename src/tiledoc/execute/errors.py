"""The ways in which executing goes wrong."""

from __future__ import annotations


class NoGPUError(Exception):
    """This machine cannot execute runs. ``present``: it has a GPU, but something else is amiss."""

    def __init__(self, message: str, present: bool = False) -> None:
        super().__init__(message)
        self.present = present


class LaunchError(Exception):
    """A launch was refused before it reached the GPU."""


class FaultError(Exception):
    """A kernel did something that the GPU stopped."""


class CheckError(AssertionError):
    """A result is wrong."""

    def __init__(self, message: str, picture: str = "") -> None:
        super().__init__(message)
        self.picture = picture
