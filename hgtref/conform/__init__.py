"""Conformance testing of ports of the paper, in any language, against the spec in `spec/`."""

from hgtref.conform.cases.vectors import SPEC
from hgtref.conform.checking import assert_conforms, check, replay
from hgtref.conform.protocol import serve
from hgtref.conform.reference import OPERATIONS
from hgtref.conform.report import Report
from hgtref.conform.verdict import Verdict

__all__ = ["OPERATIONS", "SPEC", "Report", "Verdict", "assert_conforms", "check", "replay", "serve"]
