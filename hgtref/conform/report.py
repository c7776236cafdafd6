"""The report of a run: as text, JSON, JUnit XML, or a file of failing requests."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from xml.etree import ElementTree

from hgtref.conform.benchmark import Timing, format_timings
from hgtref.conform.cases import Tier
from hgtref.conform.cases.vectors import load_manifest
from hgtref.conform.json_values import Json
from hgtref.conform.request_files import serialize_cases
from hgtref.conform.results import OperationResult
from hgtref.conform.verdict import Verdict
from hgtref.io.output import write_files

_INVALID_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_ERROR_VERDICTS = Verdict.CRASHED, Verdict.TIMED_OUT, Verdict.MALFORMED_REPLY, Verdict.NOT_RUN
"""The verdicts that JUnit reports as errors and not as failures."""


@dataclass(frozen=True)
class Report:
    """The result of checking a port. `str(report)` is what `hgtref conform` prints.

    Attributes
    ----------
    findings : dict
        An `OperationResult`, with its `verdict` and `failure`, for each operation name.
    required : bool
        Whether an operation that is not implemented fails the run.
    seed : int or None
        The seed of the generated cases, or None if requests were replayed.
    tiers : sequence of Tier
        The tiers that were requested.
    timings : sequence of Timing
        The benchmark, if one was requested.
    """

    findings: dict[str, OperationResult]
    required: bool
    seed: int | None
    tiers: Sequence[Tier]
    timings: Sequence[Timing] = ()

    @property
    def passed(self) -> bool:
        """Whether some operation passed, and so did every implemented or required one."""
        verdicts = {result.verdict for result in self.findings.values()}
        allowed = set() if self.required else {Verdict.NOT_IMPLEMENTED}
        return verdicts - allowed == {Verdict.PASSED}

    def as_json(self) -> Json:
        """Return the report as JSON values."""
        return {
            "spec": load_manifest()["version"],
            "passed": self.passed,
            "seed": self.seed,
            "operations": [result.as_json() for result in self.findings.values()],
            "benchmark": [asdict(timing) for timing in self.timings],
        }

    def as_junit(self) -> str:
        """Return the report as JUnit XML, with one test case for each operation."""
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite", name="hgtref conform")
        properties = ElementTree.SubElement(suite, "properties")
        for name, value in ("spec", load_manifest()["version"]), ("seed", self.seed):
            ElementTree.SubElement(properties, "property", name=name, value=str(value))
        verdicts = {result.verdict for result in self.findings.values()}
        can_skip = not self.required and verdicts != {Verdict.NOT_IMPLEMENTED}
        for op, result in self.findings.items():
            test = ElementTree.SubElement(suite, "testcase", classname="hgtref.conform", name=op)
            if result.verdict == Verdict.NOT_IMPLEMENTED and can_skip:
                ElementTree.SubElement(test, "skipped", message=result.verdict.value)
            elif result.verdict != Verdict.PASSED:
                tag = "error" if result.verdict in _ERROR_VERDICTS else "failure"
                element = ElementTree.SubElement(test, tag, message=result.verdict.value)
                element.text = _INVALID_XML_CHARACTER.sub(
                    lambda match: ascii(match[0])[1:-1], result.format_failure()
                )
        tags = {"tests": ".", "failures": "failure", "errors": "error", "skipped": "skipped"}
        for attribute, tag in tags.items():
            suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
        ElementTree.indent(root)
        return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'

    def save_failures(self, path: str | Path) -> None:
        """Write the failing request of each operation to `path`, in the format of `replay`.

        Parameters
        ----------
        path : str or Path
            The output file. It is left empty if nothing failed.
        """
        failures = (result.failure for result in self.findings.values())
        write_files({Path(path): serialize_cases(each.case for each in failures if each)})

    def __str__(self) -> str:
        verdicts = Counter(result.verdict for result in self.findings.values())
        counts = ", ".join(f"{verdicts[name]} {name}" for name in Verdict if name in verdicts)
        settings = f"spec {load_manifest()['version']}"
        if self.seed is not None:
            settings += f", seed {self.seed}"
        sections = [self._format_table(), *self._format_failures()]
        if self.timings:
            sections.append(format_timings(self.timings))
        sections.append(f"{'PASSED' if self.passed else 'FAILED'}: {counts} ({settings})")
        return "\n\n".join(sections)

    def _format_table(self) -> str:
        rows = [("operation", *self.tiers, "verdict")]
        for op, result in self.findings.items():
            is_skipped = result.verdict == Verdict.NOT_IMPLEMENTED
            counts = ("-" if is_skipped else str(result.counts[tier]) for tier in self.tiers)
            rows.append((op, *counts, result.verdict))
        template = "{:26}" + "{:>10}" * len(self.tiers) + "  {}"
        return "\n".join(template.format(*row) for row in rows)

    def _format_failures(self) -> list[str]:
        """Format each failure; a recurring crash or malformed reply only once."""
        texts: dict[str, str] = {}
        for op, result in self.findings.items():
            if failure := result.failure:
                causes = {Verdict.CRASHED: failure.problem, Verdict.MALFORMED_REPLY: "malformed"}
                cause = op if failure.reply else causes.get(result.verdict, op)
                texts.setdefault(cause, result.format_failure())
        return list(texts.values())

    def __bool__(self) -> bool:
        return self.passed
