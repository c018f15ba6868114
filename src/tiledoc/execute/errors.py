"""The ways in which executing goes wrong."""

from __future__ import annotations


class NoGPUError(Exception):
    """This machine cannot execute runs. ``present`` is true if it has a GPU that it cannot use."""

    def __init__(self, message: str, present: bool = False) -> None:
        super().__init__(message)
        self.present = present


class LaunchError(Exception):
    """A launch was refused before it reached the GPU."""


class FaultError(Exception):
    """The GPU stopped a kernel, for example at an illegal address."""


class CheckError(AssertionError):
    """A result is wrong."""

    def __init__(self, message: str, picture: str = "") -> None:
        super().__init__(message)
        self.picture = picture
