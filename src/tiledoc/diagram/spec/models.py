"""What the specs of all kinds share: located models, field types, and readable errors."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from tiledoc.diagram.spec.yaml_reader import Mapping, locate
from tiledoc.model.diagnostics import Diagnostic, InputError, Location, suggest
from tiledoc.model.variants import check_reference

MAX_ERRORS = 20
T = TypeVar("T")


def lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def whole(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d{1,9}[eE]\+?\d", value):
        return int(float(value))
    return value


def _name(value: str) -> str:
    try:
        return check_reference(value)
    except InputError as error:
        raise ValueError(str(error)) from None


#: Makes a `Literal` accept any letter case.
AnyCase = BeforeValidator(lower)
#: A whole number, also when written as ``1e3``.
Whole = Annotated[int, BeforeValidator(whole)]
#: The name of a kernel or a run, in canonical form.
Name = Annotated[str, AfterValidator(_name)]
#: A list, or its only item. `schema` widens the JSON Schema to match.
Some = Annotated[list[T], BeforeValidator(listed)]
#: An operand's colour, the same across the site: see tokens.css.
Color = Annotated[Literal["a", "b", "c", "d", "neutral"], AnyCase]


class Model(BaseModel):
    """A mapping in a spec. It refuses unknown keys, and remembers its lines."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        defer_build=True,
    )
    _written: Mapping | None = PrivateAttr(None)

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(data, Mapping):
            return handler(data)
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known:
                advice = suggest(key, known) or f"; expected {', '.join(known)}"
                if data[key] is None and "did you" not in advice:
                    advice = "; put quotes around text that holds a comma"
                raise invalid(f'unknown key "{key}"{advice}', key)
        # A key with nothing after it counts as left out.
        model = handler({key: value for key, value in data.items() if value is not None})
        model._written = data
        return model

    def at(self, *path: str | int) -> Location:
        """Where this mapping, or the value at ``path`` within it, was written."""
        assert self._written is not None, "only a model read from YAML has lines"
        return locate(self._written, path)

    def problem(self, message: str, *path: str | int) -> Diagnostic:
        return Diagnostic(self.at(*path), "diagram", message)


class Spec(Model):
    kind: Annotated[str, AnyCase]
    title: str
    note: str = ""

    def kernels_used(self) -> list[str]:
        """The kernels whose change, or whose runs' change, must redraw the diagram."""
        return []

    def runs_used(self) -> list[str]:
        """The runs whose change must redraw the diagram."""
        return []


def invalid(message: str, *path: str | int) -> PydanticCustomError:
    """Make an error for a validator to raise, at ``path`` within the value being validated."""
    return PydanticCustomError("located", "{message}", {"path": path, "message": message})


def explain(error: ValidationError, root: Mapping) -> list[Diagnostic]:
    found = []
    for detail in error.errors()[:MAX_ERRORS]:
        path = (*detail["loc"], *detail.get("ctx", {}).get("path", ()))
        found.append(Diagnostic(locate(root, path), "diagram", _message(detail)))
    return list(dict.fromkeys(found))


def _message(detail: ErrorDetails) -> str:
    # Union tags, which are not keys, are written in brackets.
    keys = [key for key in detail["loc"] if isinstance(key, str) and key.isidentifier()]
    key, value, context = keys[-1] if keys else "spec", detail["input"], detail.get("ctx", {})
    if isinstance(value, str):
        found = f'"{value[:60]}"'
    else:
        found = "a list" if isinstance(value, list) else "a mapping" if value else "nothing"
    match detail["type"]:
        case "located":
            return str(context["message"])
        case "missing":
            return f'"{key}" is missing'
        case "value_error":
            return f"{key}: {context['error']}"
        case "literal_error":
            choices = re.findall(r"'([^']*)'", context["expected"])
            expected = context["expected"].replace("'", "")
            return f"{key}: expected {expected}, not {found}{suggest(str(value), choices)}"
        case "string_type":
            return f"{key}: expected text, not {found}; put quotes around text with : [ or {{"
        case "model_type" | "dict_type":
            return f"{key}: expected keys and values, not {found}"
        case "too_short" | "too_long":
            bound = "at least {min_length}" if "min_length" in context else "at most {max_length}"
            return f"{key}: expected {bound.format(**context)}, not {len(value)}"
    expected = detail["msg"].split(", unable")[0].replace("Input should be", "expected")
    return f"{key}: {expected}, not {found}"
