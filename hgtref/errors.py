"""The exception hierarchy."""


class HgtrefError(Exception):
    """The base class of hgtref's own exceptions."""


class InputError(HgtrefError, ValueError):
    """Invalid input, with its location if it has one. `line` and `column` are 1-based."""

    def __init__(
        self,
        problem: str,
        source: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(problem, source, line, column)
        self.problem = problem
        self.source = source
        self.line = line
        self.column = column

    def __str__(self) -> str:
        parts = (
            self.source,
            self.line and f"line {self.line}",
            self.column and f"column {self.column}",
        )
        location = ", ".join(part for part in parts if part)
        return f"{location}: {self.problem}" if location else self.problem
