"""`serve` and `hgtref oracle` reply to every line, and continue with the next."""

import io
import json
import sys

import pytest

from hgtref.cli import main
from hgtref.conform import OPERATIONS, protocol, serve

VALID_REQUEST = (
    b'{"id": 1, "op": "contains_diluted", "args": {"pattern": "(a,b);", "tree": "((a,c),b);"}}'
)


def make_request(op, **args):
    return json.dumps({"id": 7, "op": op, "args": args}).encode()


def serve_bytes(data, port=OPERATIONS):
    replies = io.StringIO()
    serve(port, io.BytesIO(data), replies)
    return [json.loads(line) for line in replies.getvalue().splitlines()]


@pytest.mark.parametrize("options", [[], ["--fast"]])
@pytest.mark.parametrize("is_terminal", [False, True])
def test_oracle_command_replies_on_standard_output(options, is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(VALID_REQUEST + b"\n")))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: is_terminal)
    assert main(["oracle", *options]) == 0
    out, err = capsys.readouterr()
    assert (out, "Type one request" in err) == ('{"id": 1, "result": true}\n', is_terminal)


SAMPLE = {"species": "(a:1,b:1);", "edge_rates": [], "count": 1, "seed": 0}
WIDE = [f"({','.join(f'{stem}{n}' for n in range(1500))});" for stem in "ab"]


@pytest.mark.parametrize(
    ("line", "request_id", "code", "message"),
    [
        (b"hello", None, "bad_request", "not JSON"),
        (b"\xff\xfe", None, "bad_request", "not JSON"),
        (b"[" * 100_000, None, "bad_request", "nested too deeply"),
        (b'{"id": NaN}', None, "bad_request", "not a finite number"),
        (b'{"id": 1e999}', None, "bad_request", "not a finite number"),
        (b"[1]", None, "bad_request", "a request is an object"),
        (b'{"id": "x", "op": 3, "args": {}}', "x", "bad_request", "a request is an object"),
        (make_request("splits"), 7, "bad_request", "is a required"),
        (make_request("splits", tree="a;", extra=1), 7, "bad_request", "'extra'"),
        (make_request("theorem1", genes=["a;", 2]), 7, "bad_request", "args.genes[1]"),
        (make_request("theorem1", genes="a" * 999), 7, "bad_request", "aaa ... aaa"),
        (
            make_request("splits", tree=["\ud800"]),
            7,
            "bad_request",
            "cannot be validated",
        ),
        (make_request("__init__"), 7, "not_implemented", "no operation"),
        (make_request("theorem1", genes=["a;", "(a,b;"]), 7, "invalid_input", "genes[1], column 5"),
        (make_request("twin_trees", height=9), 7, "failed", "limit"),
        (make_request("splits", tree="(" * 200_000), 7, "failed", "limit"),
        (make_request("splits", tree="(a:1e999,b);"), 7, "failed", "limit"),
        (make_request("theorem1", genes=WIDE), 7, "failed", "limit"),
        (make_request("sample_transfers", rate=1e30, **SAMPLE), 7, "failed", "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_serve_continues_after_bad_request(line, request_id, code, message):
    first, second = serve_bytes(line + b"\n" + VALID_REQUEST)
    assert (first["id"], first["error"]["code"]) == (request_id, code)
    assert message in first["error"]["message"]
    assert second == {"id": 1, "result": True}


def test_serve_ignores_blank_lines_and_byte_order_mark():
    assert (
        serve_bytes(b"\xef\xbb\xbf" + VALID_REQUEST + b"\r\n\r\n\n" + VALID_REQUEST)
        == [{"id": 1, "result": True}] * 2
    )


@pytest.mark.parametrize("length", [200, 201, 401, 402, 1000])
def test_serve_replies_once_to_overlong_line(length, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_LINE_BYTES", 200)
    first, second = serve_bytes(b"x" * length + b"\n" + VALID_REQUEST)
    assert "longer than the limit" in first["error"]["message"]
    assert second["result"] is True


def test_serve_handles_tree_deeper_than_recursion_limit():
    tree = "(" * 1499 + "t0" + "".join(f",t{n})" for n in range(1, 1500)) + ";"
    assert (
        serve_bytes(make_request("contains_diluted", pattern=tree, tree=tree))[0]["result"] is True
    )


def test_serve_converts_exceptions_to_errors():
    def raise_not_implemented(tree):
        raise NotImplementedError

    ports = {
        "failed": [lambda tree: 1 / 0, lambda tree: {1}],
        "not_implemented": [raise_not_implemented, 3],
    }
    for code, functions in ports.items():
        for function in functions:
            (reply,) = serve_bytes(make_request("splits", tree="a;"), {"splits": function})
            assert reply["error"]["code"] == code
