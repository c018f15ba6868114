"""The dataflow spec. Field descriptions reach editors through the JSON Schema."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    create_model,
    model_validator,
)

from tiledoc import languages
from tiledoc.diagram.kinds.dataflow.mnemonics import parse_claim
from tiledoc.diagram.kinds.dataflow.shapes import parse_shape
from tiledoc.diagram.spec.models import (
    AnyCase,
    Color,
    Model,
    Name,
    Some,
    Spec,
    Whole,
    invalid,
    lower,
)
from tiledoc.diagram.spec.yaml_reader import Mapping
from tiledoc.model.diagnostics import InputError, suggest

MAX_STEPS = 200
MAX_MEMORY_ROWS = 400
MAX_LOOP_DEPTH = 2
MAX_OPERANDS = 4
SPACES = {
    "global": "Global memory",
    "shared": "Shared memory",
    "registers": "Registers",
    "tensor": "Tensor memory",
    "constant": "Constant memory",
    "local": "Local memory",
    "cluster": "Cluster shared memory",
}
_SHORT = {"gmem": "global", "smem": "shared", "tmem": "tensor", "register": "registers"}
_STEP_KEYS = ("step", "barrier", "fence")
_ROW_KEYS = ("memory", *_STEP_KEYS, "parallel", "loop", "role")


def _space(value: Any) -> Any:
    word = lower(value).removesuffix(" memory") if isinstance(value, str) else value
    return _SHORT.get(word, word) if isinstance(word, str) else word


def _not_a_number(text: str) -> str:
    if re.fullmatch(r"[\d\s,:.–-]+", text):
        raise ValueError(f'lines are selected by their text or a marker, not by number: "{text}"')
    return text


def _one_of(keys: Sequence[str]) -> Discriminator:
    """Tells rows apart by the key that they start with."""

    def tag(value: Any) -> str | None:
        written = value if isinstance(value, dict) else ()
        for key in written:
            if key in keys:
                return f"[{key}]"
        # A misspelt key goes to the model that it resembles, which then suggests the right one.
        return next((f"[{k}]" for key in written for k in keys if suggest(key, [k])), None)

    choices = ", ".join(f"{key}:" for key in keys)
    return Discriminator(
        tag,
        custom_error_type="located",
        custom_error_message="{message}",
        custom_error_context={"message": f"expected one of the keys {choices} here"},
    )


Text = Annotated[str, Field(min_length=1)]
LineText = Annotated[Text, AfterValidator(_not_a_number)]
Mnemonic = Annotated[str, AfterValidator(parse_claim)]


class Selector(Model):
    text: LineText | None = Field(None, description="Text that one line of the kernel holds.")
    marker: Text | None = Field(None, description="The NAME of a comment with @NAME.")
    through: LineText | None = Field(None, description="Go on to the next line with this text.")
    after: LineText | None = Field(None, description="Look only below the line with this text.")

    @model_validator(mode="after")
    def _one_start(self) -> Self:
        if bool(self.text) == bool(self.marker):
            raise invalid('lines: expected either "text" or "marker"')
        return self


def selector_keys(selector: str | Selector) -> dict[str, str]:
    """Return the arguments that `Finder.select` takes for one item of ``lines``."""
    return {"text": selector} if isinstance(selector, str) else {k: v for k, v in selector if v}


Selectors = Some[
    Annotated[
        Annotated[LineText, Tag("[text]")] | Annotated[Selector, Tag("[keys]")],
        Discriminator(lambda value: "[keys]" if isinstance(value, dict) else "[text]"),
    ]
]


def _by_language(name: str, value: object) -> type[Model]:
    """A model with one optional key for each language."""
    keys: dict[str, Any] = {key: (value, Field(default_factory=list)) for key in languages.names()}
    return create_model(name, __base__=Model, **keys)


if TYPE_CHECKING:
    LinesByLanguage = Model
    PtxByLanguage = Model
else:
    LinesByLanguage = _by_language("LinesByLanguage", Selectors)
    PtxByLanguage = _by_language("PtxByLanguage", Some[Mnemonic])


def _is_by_language(value: object) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(languages.names())


_PER_LANGUAGE = Discriminator(lambda value: "[each]" if _is_by_language(value) else "[all]")


class Titled(Model):
    """A row whose first key gives both its kind and its title, as ``loop: For each k`` does."""

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()

    @property
    def title(self) -> str:
        return str(getattr(self, self.kind))


class Action(Titled):
    """What steps, barriers and fences share."""

    by: str = Field("", description="Who executes it, such as: Thread 0.")
    note: str = Field("", description="A sentence under the title.")
    ptx: Annotated[
        Annotated[Some[Mnemonic], Tag("[all]")] | Annotated[PtxByLanguage, Tag("[each]")],
        _PER_LANGUAGE,
    ] = Field(default_factory=list, description="Instructions that its lines must compile to.")
    lines: Annotated[
        Annotated[Selectors, Tag("[all]")] | Annotated[LinesByLanguage, Tag("[each]")],
        _PER_LANGUAGE,
    ] = Field(default_factory=list, description="The kernel's lines, by their text or a marker.")
    reads: Some[Text] | None = Field(
        None, alias="from", description="The operands that it reads, or none."
    )
    writes: Some[Text] | None = Field(
        None, alias="to", description="The operands that it writes, or none."
    )

    def ptx_in(self, language: str) -> list[str]:
        return self.ptx if isinstance(self.ptx, list) else list(getattr(self.ptx, language))

    def lines_in(self, language: str) -> list[str | Selector]:
        return self.lines if isinstance(self.lines, list) else list(getattr(self.lines, language))


class Step(Action):
    step: Text = Field(description="An operation, by its title.")
    makes: Some[Text] = Field([], description="Results of its own, which have no memory row.")
    index: Some[Text] = Field([], description="The operands that it makes addresses from.")


class Gate(Action):
    """A barrier or a fence. It orders accesses to data, and moves none."""

    guards: Some[Text] = Field([], description="The operands that it protects.")


class Barrier(Gate):
    barrier: Text = Field(description="A barrier, by its title.")


class Fence(Gate):
    fence: Text = Field(description="A fence, by its title.")


AnyAction = Annotated[
    Annotated[Step, Tag("[step]")]
    | Annotated[Barrier, Tag("[barrier]")]
    | Annotated[Fence, Tag("[fence]")],
    _one_of(_STEP_KEYS),
]


class Operand(Model):
    name: Text = Field(description="As the kernel calls it.")
    shape: Annotated[Some[str], AfterValidator(parse_shape)] = Field(
        [], description="Such as 16x16, [16, 16] or M x K."
    )
    type: str = Field("", description="The element type, such as float16.")
    per: str = Field("", description="Whose share the shape describes, such as: lane.")
    note: str = Field("", description="A few words under the name.")
    argument: Some[Text] = Field([], description="The kernel's parameter, or none.")
    color: Color | None = None


class Memory(Model):
    memory: Annotated[
        Literal["global", "shared", "registers", "tensor", "constant", "local", "cluster"],
        BeforeValidator(_space),
    ] = Field(description="A memory space.")
    holds: Some[Operand] = Field(min_length=1, max_length=MAX_OPERANDS, description="Its operands.")
    title: str = Field("", description="Shown with the name of the space.")
    note: str = ""
    ring: bool = Field(False, description="Whether its operands are the stages of a ring.")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [operand.name for operand in self.holds]
        for index, name in enumerate(names):
            if name in names[:index]:
                raise invalid(f'this row already holds an operand "{name}"', "holds", index)
        return self


class Parallel(Model):
    parallel: list[AnyAction] = Field(min_length=1, max_length=4, description="Steps side by side.")


class Frame(Titled):
    """A frame around some rows."""

    note: str = ""
    flow: list[Row] = Field(min_length=1, description="The rows inside it.")


class Loop(Frame):
    loop: Text = Field(description="What repeats, such as: For each slice of K.")


class Role(Frame):
    role: Text = Field(description="The warps that execute these rows, such as: The producer.")


Row = Annotated[
    Annotated[Memory, Tag("[memory]")]
    | Annotated[Step, Tag("[step]")]
    | Annotated[Barrier, Tag("[barrier]")]
    | Annotated[Fence, Tag("[fence]")]
    | Annotated[Parallel, Tag("[parallel]")]
    | Annotated[Loop, Tag("[loop]")]
    | Annotated[Role, Tag("[role]")],
    _one_of(_ROW_KEYS),
]


class StepEdit(Model):
    """A change to the steps of a derived diagram."""

    step: Some[Text] = Field([], description="The derived title of each step to change.")
    loop: Text | None = Field(None, description="The derived title of a loop or role to change.")
    lines: Selectors = Field([], description="Change only the steps that have these lines.")
    title: Text | None = Field(None, description="The new title.")
    by: str | None = Field(None, description="Who executes it, such as: Thread 0.")
    note: str | None = Field(None, description="A sentence under the title.")
    merge: bool = Field(False, description="Whether to make one step of those that are chosen.")
    hide: bool = Field(False, description="Whether to leave it out.")

    @model_validator(mode="after")
    def _chooses_steps(self) -> Self:
        if not (self.step or self.lines or self.loop):
            raise invalid('expected "step", "lines" or "loop", to say what to change')
        if self.loop and (others := self.model_fields_set - {"loop", "title", "note"}):
            raise invalid('a loop can be given only a "title" and a "note"', min(others))
        return self


class OperandEdit(Model):
    """A change to an operand of a derived diagram."""

    operand: Text = Field(description="Its derived name.")
    name: Text | None = Field(None, description="The new name.")
    note: str = Field("", description="A few words under the name.")
    color: Color | None = None


class Dataflow(Spec):
    kind: Annotated[Literal["dataflow"], AnyCase]
    title: str = Field("", description="The heading. Only a derived diagram may leave it out.")
    kernel: Some[Name] = Field(
        min_length=1, max_length=3, description="The kernel's name, or one name for each language."
    )
    entry: Some[Text] = Field([], description="The entry function, where the kernel has several.")
    scope: str = Field("", description="The tag above the diagram, such as: One warp.")
    threads: Whole | None = Field(None, ge=1, le=1024, description="The threads in a block.")
    equation: str = Field("", description="What the kernel computes.")
    setup: Some[AnyAction] = Field([], description="Steps before the flow.")
    flow: list[Row] = Field(
        [], min_length=1, description="The rows, top to bottom. By default they are derived."
    )
    release: Some[AnyAction] = Field([], description="Steps after the flow.")
    steps: Some[StepEdit] = Field([], max_length=MAX_STEPS, description="Edits to derived steps.")
    operands: Some[OperandEdit] = Field(
        [], max_length=MAX_STEPS, description="Edits to derived operands."
    )

    @model_validator(mode="after")
    def _written_or_derived(self) -> Self:
        if self.flow and "title" not in self.model_fields_set:
            raise invalid('"title" is missing')
        for key in ("steps", "operands") if self.flow else ():
            if getattr(self, key):
                raise invalid(f'"{key}" edits a derived diagram; remove it, or "flow"', key)
        for key in ("setup", "release") if not self.flow else ():
            if getattr(self, key):
                raise invalid(f'"{key}" needs a "flow"; a derived diagram finds its own steps', key)
        if not self.flow and self.kernel[1:]:
            raise invalid('a diagram with no "flow" is derived from one kernel', "kernel")
        return self

    @model_validator(mode="before")
    @classmethod
    def _within_limits(cls, data: Any) -> Any:
        """This runs before the rows are validated, so that a huge spec is refused quickly."""
        steps = memories = 0
        for row, depth in _written_rows([data], 0):
            if any(key in row for key in _STEP_KEYS):
                steps += 1
            if "memory" in row:
                memories += 1
            if steps > MAX_STEPS:
                raise InputError(f"the spec passes the limit of {MAX_STEPS} steps", row.location)
            if memories > MAX_MEMORY_ROWS:
                limit = f"the spec passes the limit of {MAX_MEMORY_ROWS} memory rows"
                raise InputError(limit, row.location)
            if depth > MAX_LOOP_DEPTH:
                raise InputError(f"loops nest at most {MAX_LOOP_DEPTH} deep", row.location)
            if "role" in row and any("role" in r for r, _ in _written_rows(row.get("flow"), 0)):
                raise InputError("a role cannot lie inside another role", row.location)
        return data

    def kernels_used(self) -> list[str]:
        return self.kernel

    def stated_threads(self) -> dict[str, int]:
        """The thread count by each key that gives one. A scope like ``128 threads`` counts."""
        stated = {"threads": self.threads} if self.threads else {}
        if counted := re.search(r"\b(\d{1,6}) (?:threads?|lanes)$", self.scope):
            stated["scope"] = int(counted[1])
        return stated


def _written_rows(rows: Any, depth: int) -> Iterator[tuple[Mapping, int]]:
    """Each row as YAML gave it, with the number of loops that it is or lies in."""
    for row in rows if isinstance(rows, list) else [rows]:
        if isinstance(row, dict):
            inner = depth + 1 if "loop" in row else depth
            if isinstance(row, Mapping):
                yield row, inner
            for key in ("setup", "flow", "parallel", "release"):
                yield from _written_rows(row.get(key), inner)
