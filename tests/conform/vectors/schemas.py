"""The published JSON Schemas, from the types that the checker itself uses."""

from hgtref.conform import OPERATIONS
from hgtref.conform.protocol import ERROR_CODES

DIALECT = "https://json-schema.org/draft/2020-12/schema"
TEXT = {"type": "string"}


def build_operations_schema():
    """Return every named type, and each operation's `NAME.args` and `NAME.result`."""
    definitions = {}

    def hoist_titled_schemas(schema):
        if isinstance(schema, list):
            return [hoist_titled_schemas(item) for item in schema]
        if not isinstance(schema, dict):
            return schema
        untitled = {
            key: hoist_titled_schemas(value) for key, value in schema.items() if key != "title"
        }
        if "title" not in schema:
            return untitled
        assert definitions.setdefault(schema["title"], untitled) == untitled
        return {"$ref": f"#/$defs/{schema['title']}"}

    parts = {
        f"{name}.{part}": hoist_titled_schemas(codec.schema)
        for name, operation in OPERATIONS.items()
        for part, codec in (("args", operation.arguments), ("result", operation.result))
    }
    return {"$defs": dict(sorted(definitions.items())) | parts}


def select_by_operation(member):
    return [
        {
            "if": {"properties": {"op": {"const": name}}},
            "then": {"properties": {member: {"$ref": f"operations.json#/$defs/{name}.{member}"}}},
        }
        for name in OPERATIONS
    ]


def build_schemas():
    """Return each schema by file name."""
    error = {
        "type": "object",
        "properties": {"code": {"enum": list(ERROR_CODES)}, "message": TEXT},
        "required": ["code"],
    }
    bodies = {
        "operations.json": build_operations_schema(),
        "request.json": {
            "type": "object",
            "properties": {"op": TEXT, "args": {"type": "object"}},
            "required": ["id", "op", "args"],
            "allOf": select_by_operation("args"),
        },
        "reply.json": {
            "type": "object",
            "properties": {"error": error},
            "required": ["id"],
            "oneOf": [{"required": ["result"]}, {"required": ["error"]}],
        },
        "vector.json": {
            "$ref": "request.json",
            "properties": {
                "error": error,
                "catches": {"type": "array", "items": TEXT, "minItems": 1},
                "note": TEXT,
            },
            "required": ["catches"],
            "allOf": select_by_operation("result"),
        },
    }
    return {name: {"$schema": DIALECT, **body} for name, body in bodies.items()}
