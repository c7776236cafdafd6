"""Finite, exact computations on the reference's functions.

Each is extended to every size by the argument under "Proof" on its statement's page. That argument
is written text, and is not machine-checked.
"""
