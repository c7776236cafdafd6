"""Extensions of the paper: explicit constants, deeper dilution, and a stronger Theorem 3."""
