"""Files of requests, one per line, which `--save-failures` writes and `--replay` reads."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from hgtref.conform import protocol
from hgtref.conform.cases import Case, Tier
from hgtref.conform.cases.vectors import load_manifest
from hgtref.conform.json_values import Json
from hgtref.conform.reference import OPERATIONS, select_operations
from hgtref.errors import InputError
from hgtref.io.text import convert_to_utf8, get_source_name, read_bytes


def serialize_cases(cases: Iterable[Case]) -> Iterator[str]:
    """Yield a request line for each case, with the spec version and the expected reply."""
    for request_id, case in enumerate(cases, start=1):
        request = {"id": request_id, "op": case.op, "args": case.args}
        request |= {"spec": load_manifest()["version"], "tier": case.tier, "note": case.note}
        if not case.is_valid:
            request["error"] = {"code": protocol.INVALID_INPUT}
        elif not OPERATIONS[case.op].is_sampler:
            request["result"] = case.result
        yield protocol.encode_line(request) + "\n"


def read_cases(path: Path) -> Iterator[Case]:
    """Yield the case of each request in `path`, or raise `InputError` with the line number."""
    source = get_source_name(path)
    lines = convert_to_utf8(read_bytes(path), source).splitlines()
    for line_number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            request = protocol.decode_line(line)
        except ValueError as error:
            message = f"each line must be one request in JSON: {error}"
            raise InputError(message, source, line_number) from None
        try:
            yield _parse_case(request, f"{source}, line {line_number}")
        except InputError as error:
            raise InputError(str(error), source, line_number) from None


def _parse_case(request: Json, source: str) -> Case:
    """Use the reference's result, except for a saved large case, which is beyond its limits."""
    if message := protocol.find_request_error(request):
        raise InputError(message)
    (op,), args = select_operations([request["op"]]), request["args"]
    match request:
        case {"spec": str(version)} if not version.startswith(_get_major_prefix()):
            raise InputError(f"spec is {version!r}, and this release reads {_get_major_prefix()}x")
        case {"spec": str(), "tier": Tier.LARGE, "result": result, "note": str(note)}:
            if message := OPERATIONS[op].result_schema.find_error(result, "result"):
                raise InputError(message)
            return Case(op, args, result, tier=Tier.LARGE, source=source, note=note)
        case {"spec": str(), "tier": Tier.BOUNDARY, "note": str(note)}:
            return Case.from_reference(op, args, Tier.BOUNDARY, source, note)
    return Case.from_reference(op, args, source=source)


def _get_major_prefix() -> str:
    return f"{load_manifest()['version'].partition('.')[0]}."
