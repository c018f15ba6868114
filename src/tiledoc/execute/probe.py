"""A script that prints each visible GPU's name and architecture as JSON."""

import ctypes
import json
import sys

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


def main() -> None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        sys.exit(f"the NVIDIA driver cannot be loaded ({error})")
    count, device, major, minor = (ctypes.c_int() for _ in range(4))
    if status := driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        reason = ctypes.c_char_p()
        driver.cuGetErrorString(status, ctypes.byref(reason))
        sys.exit(f"the NVIDIA driver says: {(reason.value or b'unknown error').decode()}")
    gpus = []
    for index in range(count.value):
        name = ctypes.create_string_buffer(256)
        driver.cuDeviceGet(ctypes.byref(device), index)
        driver.cuDeviceGetName(name, len(name), device)
        driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
        driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
        gpus.append((name.value.decode(), f"sm_{major.value}{minor.value}"))
    print(json.dumps(gpus))


if __name__ == "__main__":
    main()
