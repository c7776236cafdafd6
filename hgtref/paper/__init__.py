"""The reference implementation of Daskalakis and Roch's paper, one module per statement.

`trees` holds the tree types, `model` §2, `distortions` §3, `contractions` §4 and `impossibility`
§5. `baselines` holds the earlier methods that the paper argues against, and `beyond` the constants
that it leaves implicit. Arithmetic on `Fraction` times is exact throughout.
"""
