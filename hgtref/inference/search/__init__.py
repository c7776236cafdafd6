"""The search for the species tree, and its support. docs/estimator.md describes the method."""
