"""The JSON Schema of specs, for editors. It accepts values as their YAML parsers type them."""

from __future__ import annotations

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from tiledoc.diagram.kinds import KINDS, kind
from tiledoc.diagram.spec.models import listed


class _AsTyped(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """To an editor, ``no`` may be a boolean and ``1e3`` a number."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        inner = super().function_before_schema(schema)
        if schema["function"]["function"] is listed and "items" in inner:
            return {"anyOf": [inner["items"], inner]}
        return inner

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def json_schema() -> str:
    models = [kind(name).SPEC for name in KINDS]
    references, definitions = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_AsTyped
    )
    schema = {
        "$schema": _AsTyped.schema_dialect,
        "title": "A tiledoc diagram",
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"enum": KINDS}},
        # Unlike anyOf, this has an editor report only the mistakes of the kind at hand.
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": name}}, "required": ["kind"]},
                "then": references[model, "validation"],
            }
            for name, model in zip(KINDS, models, strict=True)
        ],
    }
    return json.dumps(schema | definitions, indent=2) + "\n"
