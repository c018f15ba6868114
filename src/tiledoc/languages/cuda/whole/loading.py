"""What a run sees of a whole file: its kernels, its host functions and its ``main``."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.helpers.checking import keep
from tiledoc.execute.worker.launch import activity
from tiledoc.execute.worker.launch.arguments import describe
from tiledoc.execute.worker.launch.launcher import Launcher, Module
from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import current_line, note_launch, state
from tiledoc.execute.worker.timing.bench import alone
from tiledoc.languages.cuda.whole import linking, toolkit
from tiledoc.languages.cuda.whole.exports import Export, Program
from tiledoc.languages.cuda.whole.host_values import pack_for_host, unpack_result
from tiledoc.languages.cuda.whole.watching import HostLaunches
from tiledoc.model.binary import Binary, Entry, Param
from tiledoc.model.record import Check
from tiledoc.ptx.entries import demangle, split_signature, with_types

#: The largest alignment that an argument can need, which is that of a tensor map.
_ALIGNMENT = 128


class _Ending(IntEnum):
    RETURNED, EXITED, FAILED = range(3)


class _Value(ctypes.Structure):
    """See tiledoc_calls.h for this structure and the next."""

    _fields_ = (("type", ctypes.c_char_p), ("bytes", ctypes.c_long), ("is_enum", ctypes.c_int))

    def as_param(self, name: str = "") -> Param:
        types = split_signature(demangle("_Z1f" + self.type.decode()[2:-1]))[1]
        kind = f"s{8 * self.bytes}" if self.is_enum else "b8"
        return Param(name, kind, self.bytes, types[0] if types else "void")


class _Description(ctypes.Structure):
    _fields_ = (
        ("count", ctypes.c_int),
        ("fewest", ctypes.c_int),
        ("parameters", ctypes.POINTER(_Value)),
        ("result", _Value),
        ("address", ctypes.c_void_p),
        ("call", ctypes.c_void_p),
    )


class _Overload(NamedTuple):
    entry: Entry
    description: _Description


def functions(binary: Binary) -> Iterator[Function]:
    return exported(Library(binary))


def exported(library: Library) -> Iterator[Function]:
    binary = library.binary
    kernels = {entry.symbol: entry for entry in binary.entries}
    written: dict[str, str] = {}
    hosts: dict[str, list[_Overload]] = {}
    for number, export in enumerate(binary.host.exports):
        found = library.describe(number, export)
        entry = found.entry
        if not export.is_kernel:
            hosts.setdefault(export.name, []).append(found)
        elif entry.symbol in kernels:
            types = [param.cpp_type for param in entry.params]
            kernels[entry.symbol] = with_types(kernels[entry.symbol], types)
            written[entry.symbol] = export.name
    for symbol, entry in kernels.items():
        name, launcher = written.get(symbol, entry.name), Launcher(library, entry)
        call: Callable[..., Any] = launcher
        if name in hosts:
            call = partial(_either, launcher, partial(library.call, hosts.pop(name)))
        yield Function(binary.kernel, name, entry.signature, call)
    for name, overloads in hosts.items():
        call = partial(library.call, overloads)
        yield Function(binary.kernel, name, name, call, gives_way=True)
    if hasattr(library.shared, "main"):
        yield Function(binary.kernel, "main", "main", library.main)


def _either(
    kernel: Callable[..., Any], host: Callable[..., Any], /, *args: Any, **options: Any
) -> Any:
    """Choose between a kernel and a launcher of the same name. Only the kernel takes a grid."""
    return (kernel if "grid" in options else host)(*args, **options)


class Library(Module):
    def __init__(self, binary: Binary) -> None:
        super().__init__(binary)
        program: Program = binary.host
        self.path = Path(f".{binary.kernel}.so").absolute()
        self.path.write_bytes(program.library)
        self.launches = HostLaunches(binary, self.address_of)
        try:
            ctypes.CDLL("libcuda.so.1", os.RTLD_GLOBAL)
            for found in filter(None, map(toolkit.find_library, program.links)):
                ctypes.CDLL(str(found))
            self.shared = self.launches.load(str(self.path))
        except OSError as error:
            absent = re.match(r"lib(\w+)\.so\S*: cannot open", str(error))
            cause = linking.no_library(absent[1]) if absent else str(error).rpartition(".so: ")[2]
            raise LaunchError(f"kernel {binary.kernel} cannot be loaded: {cause}") from None
        self.shared.tiledoc_kernel.restype = ctypes.c_void_p
        self.shared.tiledoc_symbol.restype = self.shared.tiledoc_message.restype = ctypes.c_char_p

    def address_of(self, symbol: str) -> int:
        if not (address := self.shared.tiledoc_kernel(symbol.encode())):
            raise LaunchError(f"the driver cannot load {demangle(symbol)} for this GPU")
        return int(address)

    def describe(self, number: int, export: Export) -> _Overload:
        found = _Description()
        self.shared[f"tiledoc_export_{number}"](ctypes.byref(found))
        names = export.parameter_names
        names = names if len(names) == found.count else ("",) * found.count
        params = tuple(found.parameters[i].as_param(name) for i, name in enumerate(names))
        symbol = self.shared.tiledoc_symbol(ctypes.c_void_p(found.address)).decode()
        entry = Entry(export.name, symbol, params)
        return _Overload(with_types(entry, [param.cpp_type for param in params]), found)

    def main(self, *args: object) -> int:
        """Call ``main`` with these command-line arguments. Any status but 0 fails the run."""
        alone()  # A program may time itself, and print what it measures.
        words = [str(word).encode() for word in (self.binary.kernel, *args)]
        buffers = [ctypes.create_string_buffer(word) for word in words]
        argv = (ctypes.c_void_p * (len(words) + 1))(*map(ctypes.addressof, buffers))
        call = partial(self.shared.tiledoc_main, self.shared.main, len(words), argv)
        ending = self._guarded("main", call, [])
        if status := self.shared.tiledoc_status():
            how = f"called exit({status})" if ending == _Ending.EXITED else f"returned {status}"
            raise LaunchError(f"main {how}")
        held = Check("main returns 0", current_line(), True, [], "", 0, 0, 0, kind="main")
        if not state.timing and held not in state.record.checks:
            keep(held)
        return 0

    def call(self, overloads: Sequence[_Overload], /, *args: Any, **named: Any) -> Any:
        (entry, description), given, values = _choose(overloads, args, named)
        buffers = [ctypes.create_string_buffer(len(value) + _ALIGNMENT) for value in values]
        addresses = [-(-ctypes.addressof(each) // _ALIGNMENT) * _ALIGNMENT for each in buffers]
        for address, value in zip(addresses, values, strict=True):
            ctypes.memmove(address, value, len(value))
        result = ctypes.create_string_buffer(description.result.bytes)
        pointers = (ctypes.c_void_p * len(values))(*addresses)
        function = ctypes.c_void_p(description.call)
        call = partial(self.shared.tiledoc_call, function, len(values), pointers, result)
        names = (param.name for param in entry.params)
        if self._guarded(entry.name, call, list(zip(names, given, strict=False))) == _Ending.EXITED:
            raise LaunchError(f"{entry.name} called exit({self.shared.tiledoc_status()})")
        return unpack_result(entry.name, description.result.as_param(), result.raw)

    def raise_pending_error(self) -> None:
        """Report what a call that was not guarded has left behind, such as a refused launch."""
        if self.shared.tiledoc_pending() == _Ending.FAILED:
            message = self.shared.tiledoc_message().decode(errors="replace")
            raise LaunchError(f"kernel {self.binary.kernel} {message}")

    def _guarded(self, name: str, call: Callable[[bool], int], args: list[tuple[str, Any]]) -> int:
        """Make a call, and note the launches of this file's own kernels that it makes."""
        shown = [] if state.timing else [describe(*each) for each in args]
        with activity.watching() as seen, self.launches.during(args):
            ending = call(not state.timing)
        entries = {entry.symbol: entry.name for entry in self.binary.entries}
        for launch in (launch for launch in seen if launch.symbol in entries):
            note_launch(launch.as_launch(self.binary.kernel, entries[launch.symbol], shown))
        if ending == _Ending.FAILED:
            message = self.shared.tiledoc_message().decode(errors="replace")
            place = f" in {self.binary.file}:", f" in kernel {self.binary.kernel}:"
            raise LaunchError(f"{name} {message.replace(*place)}")
        return ending


def _choose(
    overloads: Sequence[_Overload], args: Sequence[Any], named: dict[str, Any]
) -> tuple[_Overload, list[Any], list[bytes]]:
    """Pick the overload that accepts the arguments, and return it with them and their bytes."""
    accepted, refusals = [], []
    for overload in overloads:
        try:
            packed = pack_for_host(overload.entry, overload.description.fewest, args, named)
            accepted.append((overload, *packed))
        except LaunchError as refusal:
            refusals.append(str(refusal))
    if not accepted:
        raise LaunchError("\n".join(refusals))
    if len(accepted) > 1:
        both = " and ".join(overload.entry.signature for overload, _, _ in accepted)
        raise LaunchError(f"these arguments suit both {both}; call it from a function of one type")
    return accepted[0]
