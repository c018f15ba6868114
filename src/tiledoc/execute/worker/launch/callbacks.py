"""Has CUPTI call a function of ours from inside the driver. A process can have one such subscriber.

This calls CUPTI's C interface, because its Python package hands over only copies of the arguments.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from ctypes import c_char_p, c_int, c_uint, c_void_p
from functools import cache

#: CUPTI's domains of events.
DRIVER_API, RESOURCES = 1, 3
ENTERING = 0

_Callback = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_uint, c_void_p)
#: What the driver may still point to.
held: list[object] = []


class Call(ctypes.Structure):
    """The start of ``CUpti_CallbackData``, which describes a call of the driver."""

    _fields_ = (
        ("site", c_int),
        ("name", c_char_p),
        ("arguments", c_void_p),
        ("result", c_void_p),
        ("symbol", c_char_p),
        ("context", c_void_p),
    )


@cache
def _cupti() -> ctypes.CDLL | None:
    from cuda.pathfinder import load_nvidia_dynamic_lib

    with suppress(RuntimeError):
        return ctypes.CDLL(load_nvidia_dynamic_lib("cupti").abs_path)
    return None


def subscribe(
    events: Mapping[int, Sequence[int]], hear: Callable[[int, int, int], None]
) -> Callable[[], None]:
    """Call a function with the domain, the number and the data's address of each of these events.

    This does nothing if CUPTI is not available. It returns the way to stop.
    """
    cupti, subscriber = _cupti(), c_void_p()
    held.append(callback := _Callback(lambda _, *event: hear(*event)))
    subscribed = ExitStack()
    if cupti and not cupti.cuptiSubscribe(ctypes.byref(subscriber), callback, None):
        subscribed.callback(cupti.cuptiUnsubscribe, subscriber)
        for domain, numbers in events.items():
            for number in numbers:
                cupti.cuptiEnableCallback(1, subscriber, domain, number)
    return subscribed.close
