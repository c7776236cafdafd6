from tests.inference.likelihood.conftest import ignore_wrapping_hashes  # noqa: F401
