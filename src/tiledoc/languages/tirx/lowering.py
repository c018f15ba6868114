"""Lower TIRx to CUDA C++ and launch plans.

It runs the kernel's Python, so it is imported only in a child process. Every use of TVM's own
modules, most of which are private to it, is in this file.
"""

from __future__ import annotations

import json
import linecache
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import ModuleType
from typing import Any

import tvm_ffi
import tvm_tirx
from tvm_tirx import ir, tirx
from tvm_tirx.script import tirx as T
from tvm_tirx.tirx.tile.dispatch import run_dispatch

from tiledoc.languages.tirx import plan
from tiledoc.languages.tirx.origins import FILE, MARKER, definition_line, locate, origins, summary
from tiledoc.model.binary import Problem

_MODULE = "tirx_kernel"
_NO_FUNCTION = (
    "found no TIRx kernel: expected a @T.function that calls T.device_entry(launch=...), "
    "or a name bound to the .specialize(...) of a @T.jit"
)
#: The values of CUtensorMapDataType. TMA only copies other types, so any type of the same width
#: will do for them.
_MAP_TYPES = {
    "uint8": 0, "uint16": 1, "uint32": 2, "int32": 3, "uint64": 4, "int64": 5, "float16": 6,
    "float32": 7, "float64": 8, "bfloat16": 9, "float4_e2m1fn": 14,
}  # fmt: skip


class _UnsupportedError(Exception):
    """Valid TIRx that a plan cannot express."""

    def __init__(self, what: str, node: Any) -> None:
        super().__init__(f"tiledoc cannot launch this function: {what}")
        self.line = _line(node)


def lower(text: str, arch: str, *, only_helpers: bool = False) -> plan.Lowered:
    """Lower a kernel's text. A mistake in it is returned as a problem, and never raised.

    With ``only_helpers``, the text may define no kernel at all.
    """
    line = 1  # An error that has no position of its own is reported here.
    refused = _watch_tile_operations()
    try:
        units = _units(_execute(text))
        if not units:
            return plan.Lowered(problems=() if only_helpers else (Problem(_NO_FUNCTION, line),))
        target = _target(arch)
        plans: list[plan.Plan] = []
        device: dict[Any, Any] = {}
        # One tile operation can take seconds to lower, so the marked copy has a process of its own.
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            marked = pool.submit(_marked_cuda, arch)
            for name, unit in units.items():
                line = definition_line(text, name)
                prepared = _prepare(unit, target)
                device |= _device_functions(prepared)
                host = tirx.transform.SplitHostDevice()(prepared)
                plans += [_Host(f).read() for f in host.functions.values() if _launches(f)]
            cuda = _generate(device, target)
        configs = [json.loads(str(f.attrs["backend_config"]))["cuda"] for f in device.values()]
        return plan.Lowered(
            cuda,
            tuple(sorted(plans, key=lambda p: p.name)),
            options=tuple(dict.fromkeys(flag for config in configs for flag in config["nvrtc"])),
            origins=origins(text, cuda, marked.result()),
        )
    except _UnsupportedError as error:
        return plan.Lowered(problems=(Problem(str(error), error.line or line),))
    except (Exception, SystemExit) as error:
        problem = refused[-1] if refused else locate(error, line)
        return plan.Lowered(problems=(problem._replace(line=problem.line or line),))


def _target(arch: str) -> Any:
    return tvm_tirx.target.Target({"kind": "cuda", "arch": arch}).with_host("c")


def _marked_cuda(arch: str) -> str:
    """Return the CUDA of a copy that has line markers. This runs in a fork, after `_execute`."""
    marked: dict[Any, Any] = {}
    for unit in _units(vars(sys.modules[_MODULE])).values():
        marked |= _device_functions(_prepare(_marked(unit), _target(arch)))
    return _generate(marked, _target(arch))


def _watch_tile_operations() -> list[Problem]:
    """Collect the refusals of tile patterns, as TIRx's exception does not name the call."""
    refused = []

    def dispatch(call: Any, context: Any) -> Any:
        try:
            return run_dispatch(call, context)
        except Exception as error:
            what = call.args[0].value if _op(call) == "apply" else _op(call)
            refused.append(Problem(f"{what}: {summary(error.__cause__ or error)}", _line(call)))
            raise

    for name in ("apply", "ewise"):
        ir.register_op_attr(f"tirx.cuda.tile.{name}", "FTileOpDispatch", dispatch, override=True)
    return refused


def _execute(text: str) -> dict[str, Any]:
    # TIRx's parser asks `inspect` for each function's source, which looks in these two places.
    linecache.cache[FILE] = (len(text), None, (text + "\n").splitlines(keepends=True), FILE)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    vars(module).update(__file__=FILE, T=T)
    exec(compile(text, FILE, "exec", dont_inherit=True), vars(module))
    return vars(module)


def _units(names: dict[str, Any]) -> dict[str, Any]:
    """Make an IR module for each kernel, under the name that a run calls it by."""
    units = {}
    for name, value in names.items():
        if isinstance(value, tirx.Function) and _contains(value, "device_entry"):
            units[name] = tvm_tirx.IRModule({name: value.with_attr("global_symbol", name)})
        elif isinstance(value, tvm_tirx.IRModule) and _contains(value, "device_entry"):
            units[name] = value
    return units


def _contains(root: Any, operation: str) -> bool:
    found: list[str] = []
    tvm_ffi.structural_walk(root, ((ir.Call, ir.RegionStmt), lambda n: found.append(_op(n))))
    return operation in found


def _launches(function: Any) -> bool:
    return _contains(function, "call_ffi_kernel")


def _op(node: Any) -> str:
    """Return the last part of the name of the operation that ``node`` calls, if it is a call."""
    op = getattr(node, "op", None)
    return str(op.name).rpartition(".")[2] if isinstance(op, ir.Op) else ""


def _prepare(unit: Any, target: Any) -> Any:
    return tirx.get_tir_pipeline("tirx", target=target, prepare_only=True)[0](unit)


def _device_functions(prepared: Any) -> dict[Any, Any]:
    stages = tirx.compilation_pipeline
    on_device = tirx.transform.Filter(lambda f: f.attrs["target"].kind.name == "cuda")
    module = stages.finalize_device_passes()(on_device(stages.finalize_tir_pipeline()(prepared)))
    return dict(module.functions)


def _generate(functions: dict[Any, Any], target: Any) -> str:
    module = tvm_tirx.codegen.build_module(tvm_tirx.IRModule(functions), target)
    cuda = str(module.inspect_source()).strip("\n")
    # TIRx includes this header only under nvcc.
    return f"#include <cuda.h>\n{cuda}" if "CUtensorMap" in cuda else cuda


def _marked(unit: Any) -> Any:
    """Copy a module, adding a call that gives the source line before each device statement."""

    def mark(block: Any) -> Any:
        statements = []
        for statement in block.seq:
            line = _line(statement) or _line(getattr(statement, "condition", None))
            statements += [ir.Evaluate(T.call_extern(MARKER, line, ty="int32")), statement]
        return ir.SeqStmt(statements)

    def region(node: Any) -> Any:
        on_device = _op(node) == "device_entry"
        return tvm_ffi.structural_map(node, (ir.SeqStmt, mark), order="post") if on_device else node

    return tvm_ffi.structural_map(unit, (ir.RegionStmt, region), order="post")


class _Host:
    """Reads a host function, which must be straight-line code, into a plan."""

    def __init__(self, function: Any) -> None:
        self.function = function
        #: What each variable of the function stands for.
        self.values: dict[Any, Any] = {}

    def read(self) -> plan.Plan:
        for param in self.function.params:
            scalar = isinstance(param.ty, ir.PrimType)
            self.values[param] = str(param.name) if scalar else plan.Pointer(str(param.name))
            for size in (*param.ty.shape, *_strides(param)) if tirx.is_tensor_var(param) else ():
                if isinstance(size, ir.Var):
                    self.values[size] = str(size.name)
        parameters = tuple(self.parameter(param) for param in self.function.params)
        launches = []
        for statement in self.function.body.seq:
            value: Any = getattr(statement, "value", None)
            if _op(value) == "call_ffi_kernel":
                launches.append(self.launch(value))
            elif _op(value) == "tensormap_encode_tiled":
                self.values[value.args[0]] = self.tensor_map(value)
            elif not isinstance(statement, ir.Bind):
                raise _UnsupportedError(
                    "outside T.device_entry it may only compute sizes; move loops, branches "
                    "and stores into the device code or into the run",
                    statement,
                )
            elif _op(value) != "stack_alloca":
                self.values[statement.var] = self.value(value)
        return plan.Plan(str(self.function.attrs["global_symbol"]), parameters, tuple(launches))

    def parameter(self, param: Any) -> plan.Parameter:
        name, kind = str(param.name), param.ty
        if tirx.is_tensor_var(param):
            shape, strides = (tuple(map(self.value, v)) for v in (kind.shape, _strides(param)))
            dtype, alignment = str(kind.dtype.dtype), int(kind.data_alignment)
            return plan.Parameter(name, dtype, shape, alignment, strides)
        return plan.Parameter(name, str(kind.dtype) if isinstance(kind, ir.PrimType) else "handle")

    def launch(self, call: Any) -> plan.Launch:
        if not call.attrs.launch_fields:
            raise _UnsupportedError(
                "T.device_entry needs launch=T.cuda.LaunchConfig(grid=..., block=...)", call
            )
        count = int(call.attrs.num_kernel_args)
        values = [self.value(argument) for argument in list(call.args)[1:]]
        fields = dict(zip(map(str, call.attrs.launch_fields), values[count:], strict=True))
        grid, block, cluster = (
            tuple(fields.pop(f"{name}.{axis}") for axis in "xyz" if f"{name}.{axis}" in fields)
            for name in ("grid", "block", "cluster")
        )
        shared = fields.pop("dynamic_smem_bytes", 0)
        if fields:
            raise _UnsupportedError(
                "a LaunchConfig may set grid, block, cluster and dynamic_smem_bytes; "
                f"remove {', '.join(fields)}",
                call,
            )
        symbol = str(call.args[0].value)
        return plan.Launch(symbol, tuple(values[:count]), grid, block, shared, cluster or None)

    def tensor_map(self, call: Any) -> plan.TensorMap:
        attrs, address, rank = call.attrs, call.args[1], int(call.attrs.rank)
        offset: plan.Expression = 0
        if _op(address) == "address_of":
            element = address.args[0]
            address, bits = element.source, tvm_ffi.dtype(element.ty.dtype).bits
            offset = plan.Operation("Mul", (self.value(element.indices[0]), bits))
            offset = plan.Operation("FloorDiv", (offset, 8))
        dtype, code = str(attrs.descriptor_dtype), int(attrs.force_cu_dtype)
        if code < 0:
            code = _MAP_TYPES[dtype if dtype in _MAP_TYPES else f"uint{tvm_ffi.dtype(dtype).bits}"]
        sizes = tuple(map(self.value, list(call.args)[2:]))
        return plan.TensorMap(
            self.value(address).parameter, offset, code,
            sizes[:rank], sizes[rank : 2 * rank - 1], sizes[-2 * rank : -rank], sizes[-rank:],
            int(attrs.interleave), int(attrs.swizzle), int(attrs.l2_promotion), int(attrs.oob_fill),
        )  # fmt: skip

    def value(self, node: Any) -> Any:
        kind = type(node).__name__
        if isinstance(node, ir.IntImm | ir.FloatImm):
            return node.value
        if isinstance(node, ir.Var):
            if node not in self.values:
                what = f"{node.name} must be a scalar parameter, or one whole dimension of a tensor"
                raise _UnsupportedError(what, node)
            return self.values[node]
        if _op(node) in ("decl_tensor", "tensor_data_ptr", "reinterpret"):
            if isinstance(pointer := self.value(node.args[0]), plan.Pointer | plan.TensorMap):
                return pointer
        elif _op(node) == "if_then_else":
            return plan.Operation("Select", tuple(map(self.value, node.args)))
        elif kind == "Cast":
            result = re.search("bool|int|float", str(node.ty.dtype))
            if result:
                return plan.Operation(result[0], (self.value(node.value),))
        elif kind in plan.OPERATORS:
            fields = ("a", "b", "condition", "true_value", "false_value")
            operands = [getattr(node, field) for field in fields if hasattr(node, field)]
            return plan.Operation(kind, tuple(map(self.value, operands)))
        raise _UnsupportedError(f"{node} is not plain arithmetic on its parameters", node)


def _strides(tensor: Any) -> list[Any]:
    """Return the strides that a parameter's layout states, or none if it is dense."""
    if tensor.ty.has_default_layout():
        return []
    layout = tensor.ty.layout
    if layout.offset or len(layout.shard) != len(tensor.ty.shape):
        what = f"the layout of {tensor.name} must be one stride for each axis, with no offset"
        raise _UnsupportedError(what, tensor)
    return [axis.stride for axis in layout.shard]


def _line(node: Any) -> int:
    """Return the kernel's line at which an IR node was written or inlined, or 0."""

    def within(place: Any) -> int:
        if isinstance(place, ir.CallSiteLoc):
            return within(place.callee) or within(place.caller)
        here = isinstance(place, ir.SourceLoc) and place.source_name.name == FILE
        return int(place.start_line) if here else 0

    return within(getattr(node, "loc", None))
