"""`hgtref conform` handles ports that time out, crash or write malformed replies."""

import json
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from hgtref.cli import main
from hgtref.conform import SPEC, Verdict, check, protocol
from hgtref.conform.connections import PortProtocolError, SubprocessConnection

TIMEOUT_SECONDS = 3
"""A port that must reply within this time does almost no work."""


def make_command(source):
    return [sys.executable, "-I", "-S", "-c", source]


def make_port(body):
    """Return a port that runs a line of Python for each request, and then declines it."""
    return make_command(f"""
import json, os, sys, time
for line in sys.stdin:
    request = json.loads(line)
    reply = dict(id=request["id"], error=dict(code="not_implemented"))
    {body}
    print(json.dumps(reply), flush=True)
""")


@pytest.mark.parametrize(
    ("body", "verdict", "message"),
    [
        ("sys.exit('fatal error')", Verdict.CRASHED, "status 1 without replying\n.*\nfatal error"),
        ("os.kill(os.getpid(), 9)", Verdict.CRASHED, "signal 9"),
        ("os.close(1); time.sleep(60)", Verdict.CRASHED, "closed its output"),
        ("print('Welcome!')", Verdict.MALFORMED_REPLY, "not JSON.*Welcome!"),
        ("os.write(1, bytes(range(128, 256)))", Verdict.MALFORMED_REPLY, "not JSON"),
        ("while True: os.write(1, b'x' * 9999)", Verdict.MALFORMED_REPLY, "longer than the limit"),
        ("reply = request", Verdict.MALFORMED_REPLY, "either a"),
        ("reply = []", Verdict.MALFORMED_REPLY, "either a"),
        ("reply['result'] = 1", Verdict.MALFORMED_REPLY, "either a"),
        ("reply['id'] = 0", Verdict.MALFORMED_REPLY, 'the "id" 1'),
        ("reply['error'] = 'no'", Verdict.MALFORMED_REPLY, "one of bad_request"),
    ],
)
def test_send_request_classifies_protocol_error(body, verdict, message, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_LINE_BYTES", 10**5)
    with pytest.raises(PortProtocolError, match=message) as raised:
        SubprocessConnection(make_port(body), 60).send_request({"id": 1})
    assert raised.value.verdict == verdict


def test_send_request_times_out_when_port_does_not_read():
    with pytest.raises(PortProtocolError, match="no reply in"):
        SubprocessConnection(make_command("import time; time.sleep(60)"), 0.2).send_request(
            {"id": "x" * 10**6}
        )


def test_check_aborts_after_first_timeout_of_silent_port():
    report = check(make_port("continue"), timeout=0.2)
    first, *rest = report.findings.values()
    assert (first.verdict, {each.verdict for each in rest}) == (
        Verdict.TIMED_OUT,
        {Verdict.NOT_RUN},
    )
    assert "flush" in str(report)
    assert not report.passed


def test_check_reports_repeated_crash_once():
    report = check(make_command("pass"), only=["prune", "splits"])
    assert [each.verdict for each in report.findings.values()] == [Verdict.CRASHED] * 2
    assert str(report).count("exited with status 0") == 1
    assert not report.passed


def test_check_restarts_port_after_protocol_error():
    body = "dict(prune=lambda: time.sleep(60), splits=sys.exit).get(request['op'], int)()"
    only = ["leafsomorphic", "prune", "splits", "cherries"]
    report = check(make_port(body), only=only, timeout=TIMEOUT_SECONDS)
    verdicts = [each.verdict for each in report.findings.values()]
    assert verdicts == ["not implemented", "hung", "crashed", "not implemented"]
    assert "raise the timeout" in report.findings["prune"].failure.problem


def test_check_drains_standard_error():
    report = check(make_port("sys.stderr.write('x' * 10**5)"), only=["splits"])
    assert report.findings["splits"].verdict == Verdict.NOT_IMPLEMENTED


def test_check_kills_children_of_port(tmp_path):
    fcntl = pytest.importorskip("fcntl")
    lock = tmp_path / "lock"
    port = make_command(f"""
import fcntl, os, time
file = open({str(lock)!r}, "w")
fcntl.flock(file, fcntl.LOCK_EX)
if os.fork():
    print("not a reply", flush=True)
time.sleep(60)
""")
    assert check(port, only=["splits"]).findings["splits"].verdict == Verdict.MALFORMED_REPLY
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_conform_command_passes_oracle_and_creates_no_files(tmp_path):
    hgtref = [sys.executable, "-m", "hgtref"]
    command = [
        *hgtref,
        "conform",
        "--only",
        "splits,prune",
        "--cases=5",
        "--skip-boundary",
        "--",
        *hgtref,
        "oracle",
    ]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0
    assert "PASSED: 2 passed" in process.stdout
    assert list(tmp_path.iterdir()) == []


def test_conform_command_replays_printed_request(tmp_path, capsys):
    port = make_port("reply = dict(id=request['id'], result=False)")
    assert main(["conform", "--only=contains_diluted", "--json", "--", *port]) == 1
    (result,) = json.loads(capsys.readouterr().out)["operations"]
    assert result["failure"]["request"]["args"] == {"pattern": "a;", "tree": "a;"}
    path = tmp_path / "request.jsonl"
    path.write_text(json.dumps(result["failure"]["request"]), encoding="utf-16")
    assert main(["conform", "--replay", str(path), "--", *port]) == 1
    assert 'expected  {"result": true}' in capsys.readouterr().out


def test_conform_command_escapes_control_characters(capsys):
    assert main(["conform", "--only=splits", "--", *make_port("sys.exit(chr(27) + '[2J')")]) == 1
    assert "\\x1b[2J" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "hgtref conform -- ./my-port"),
        (["--", "./no-such-port"], "cannot start ./no-such-port"),
    ],
)
def test_conform_command_rejects_missing_command(arguments, message, capsys):
    assert main(["conform", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_conform_command_prints_spec_directory(capsys):
    assert main(["conform", "--spec"]) == 0
    assert capsys.readouterr().out == f"{SPEC}\n"


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGINT", "SIGKILL"])
def test_conform_command_kills_port_when_signalled(signal_name, tmp_path):
    """The port and its child ignore SIGTERM, and hold a lock for as long as they live."""
    fcntl = pytest.importorskip("fcntl")
    lock, ready = tmp_path / "lock", tmp_path / "ready"
    port = make_command(f"""
import fcntl, os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
file = open({str(lock)!r}, "w")
fcntl.flock(file, fcntl.LOCK_EX)
input()
os.fork()
open({str(ready)!r}, "w")
time.sleep(120)
""")

    def is_unlocked():
        with lock.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    command = [sys.executable, "-m", "hgtref", "conform", "--timeout=100", "--", *port]
    # A background shell ignores SIGINT, and its children would inherit that.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=restore_sigint) as process:
        wait_until(ready.exists)
        assert not is_unlocked()
        process.send_signal(getattr(signal, signal_name))
    wait_until(is_unlocked)
