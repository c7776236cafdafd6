"""Write the generated files of spec/:  python -m tests.conform.regenerate [OPERATION...]"""

import json
import sys
from pathlib import Path

from hgtref.conform import OPERATIONS
from tests.conform.mistakes import DESCRIPTIONS
from tests.conform.vectors.generation import generate_vector_file
from tests.conform.vectors.schemas import build_schemas

VERSION = "1.1.0"
"""spec/README.md says when each component changes."""
SPEC = Path(__file__).parents[2] / "spec"
MAX_INLINE_LENGTH = 80


def format_json(value):
    """Format an object with one line per member, and one per item of a long member."""

    def format_member(member):
        text = json.dumps(member, ensure_ascii=False)
        if len(text) < MAX_INLINE_LENGTH or not isinstance(member, dict | list):
            return text
        is_object = isinstance(member, dict)
        items = [{key: member[key]} if is_object else [key] for key in member]
        lines = ",\n".join(f"    {json.dumps(item, ensure_ascii=False)[1:-1]}" for item in items)
        return f"{text[0]}\n{lines}\n  {text[-1]}"

    lines = (f'  "{name}": {format_member(member)}' for name, member in value.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def generate_metadata_files():
    manifest = {
        "version": VERSION,
        "operations": list(OPERATIONS),
        "statements": {name: operation.statements for name, operation in OPERATIONS.items()},
        "mistakes": dict(sorted(DESCRIPTIONS.items())),
    }
    files = {f"schemas/{name}": schema for name, schema in build_schemas().items()}
    files["manifest.json"] = manifest
    return {name: format_json(value) for name, value in files.items()}


if __name__ == "__main__":
    texts = generate_metadata_files()
    texts |= {f"vectors/{op}.jsonl": generate_vector_file(op) for op in sys.argv[1:] or OPERATIONS}
    for name, text in texts.items():
        (SPEC / name).write_bytes(text.encode())
    print(f"wrote {len(texts)} files")
