"""spec/ is up to date, agrees with the reference, and is consistent with itself."""

import json
import re
import zipfile
from fractions import Fraction

import pytest
from hatchling.builders.wheel import WheelBuilder
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from hgtref.conform import OPERATIONS
from hgtref.conform.cases.vectors import load_manifest, load_vectors
from hgtref.conform.protocol import handle_line
from hgtref.verify import STATEMENTS
from hgtref.verify.errata import ERRATA
from tests.conform.mistakes import MUTANTS
from tests.conform.regenerate import SPEC, generate_metadata_files
from tests.conform.vectors.generation import generate_vector_file

STALE_MESSAGE = (
    "run `python -m tests.conform.regenerate`, and raise the version as spec/README.md says"
)


def read_spec_file(name):
    return (SPEC / name).read_text(encoding="utf-8")


def load_validator(name):
    files = (SPEC / "schemas").iterdir()
    schemas = {path.name: json.loads(path.read_bytes()) for path in files}
    Draft202012Validator.check_schema(schemas[name])
    registry = Registry().with_resources((k, Resource.from_contents(v)) for k, v in schemas.items())
    return Draft202012Validator(schemas[name], registry=registry.crawl())


@pytest.mark.no_cover  # Tracing would more than double its time.
@pytest.mark.parametrize("op", OPERATIONS)
def test_vectors_match_generator(op):
    assert (
        read_spec_file(f"vectors/{op}.jsonl").splitlines() == generate_vector_file(op).splitlines()
    ), STALE_MESSAGE


def test_metadata_files_match_generator():
    expected = generate_metadata_files()
    assert {name: read_spec_file(name) for name in expected} == expected, STALE_MESSAGE
    present = {path.relative_to(SPEC).as_posix() for path in SPEC.rglob("*.json*")}
    assert present == {*expected, *(f"vectors/{op}.jsonl" for op in OPERATIONS)}
    assert f"Version {load_manifest()['version']}\n" in read_spec_file("README.md")


def test_vectors_are_distinct():
    requests = [(op, str(case.args)) for op in OPERATIONS for case in load_vectors(op)]
    assert len(set(requests)) == len(requests) > 1000


def test_manifest_statements_are_registry_ids():
    statements = load_manifest()["statements"]
    assert list(statements) == list(OPERATIONS)
    assert {name for names in statements.values() for name in names} <= STATEMENTS.keys()


@pytest.mark.parametrize("op", OPERATIONS)
def test_vectors_kill_every_mutant(op):
    vectors = load_vectors(op)
    assert all(case.killed_mutants for case in vectors)
    assert {mutation for case in vectors for mutation in case.killed_mutants} == MUTANTS[op].keys()


def test_errata_have_mutants():
    numbered = {name.split("-")[0].upper() for name in load_manifest()["mistakes"]}
    # E12 and E13 change only probability bounds. The mutant e11-three-cherries covers E15.
    assert ERRATA.keys() - numbered <= {"E12", "E13", "E15"}


def test_vectors_satisfy_published_schemas():
    vector = load_validator("vector.json")
    for op in OPERATIONS:
        lines = read_spec_file(f"vectors/{op}.jsonl").splitlines()
        for line in lines[::8] + lines[-1:]:
            vector.validate(json.loads(line))
    first = json.loads(read_spec_file("vectors/splits.jsonl").splitlines()[0])
    for change in {"result": True}, {"args": {}}, {"args": {"tree": 1}}, {"catches": []}:
        assert not vector.is_valid(first | change)


def test_vector_numbers_are_exact_in_binary():
    texts = (read_spec_file(f"vectors/{op}.jsonl") for op in OPERATIONS)
    numbers = {Fraction(n) for text in texts for n in re.findall(r"(?<=[:,])\d+\.\d+", text)}
    assert len(numbers) > 100
    assert all((number * 2**16).denominator == 1 and number < 2**16 for number in numbers)


def test_operations_page_lists_every_signature():
    sections = re.findall(r"^### `(\w+)`\n\n(.*?)→", read_spec_file("operations.md"), re.M | re.S)
    assert [name for name, _ in sections] == list(OPERATIONS)
    for name, signature in sections:
        if not OPERATIONS[name].is_sampler:
            assert (
                re.findall(r"`(\w+)`:", signature) == OPERATIONS[name].arguments.schema["required"]
            )


def test_documented_examples_match_oracle():
    pages = "".join(map(read_spec_file, ["README.md", "operations.md", "../docs/howto/port.md"]))
    examples = re.findall(r'^(\{"id".*"op".*)\n(\{"id".*)$', pages, re.M)
    requests, replies = load_validator("request.json"), load_validator("reply.json")
    assert len(examples) >= 7
    for request, answer in examples:
        assert handle_line(OPERATIONS, request.encode()) == answer
        requests.validate(json.loads(request))
        replies.validate(json.loads(answer))


def test_wheel_contains_spec(tmp_path):
    (wheel,) = WheelBuilder(str(SPEC.parent)).build(directory=str(tmp_path), versions=["standard"])
    files = (path for path in SPEC.rglob("*") if path.is_file())
    expected = {f"hgtref/conform/spec/{path.relative_to(SPEC).as_posix()}" for path in files}
    with zipfile.ZipFile(wheel) as archive:
        assert expected <= set(archive.namelist())
