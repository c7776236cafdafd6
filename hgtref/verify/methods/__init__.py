"""Methods for checks: property testing, enumeration, symbolic execution and statistical tests."""
