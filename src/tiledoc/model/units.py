"""Measurements as a reader wants them: three digits and a unit."""

from __future__ import annotations


def three_digits(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds: float) -> str:
    scale, unit = next(
        (pair for pair in ((1.0, "s"), (1e-3, "ms")) if seconds >= pair[0]), (1e-6, "µs")
    )
    return f"{three_digits(seconds / scale)} {unit}"


def tflops(flops: float, seconds: float) -> str:
    return f"{three_digits(flops / seconds / 1e12)} TFLOP/s"


def bandwidth(size: float, seconds: float) -> str:
    return f"{three_digits(size / seconds / 1e9)} GB/s"
