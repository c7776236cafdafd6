"""Figures of the paper's objects. They need the `plot` extra.

Each function returns a `Picture`: a Matplotlib figure that a notebook displays automatically, and
that `savefig` writes to a file.

>>> from hgtref import plot
>>> from hgtref.paper.trees import read_rooted
>>> tree = read_rooted("((a:1,b:1):1,c:2);")
>>> plot.draw_trees(plot.Panel(tree, "The path from a to c", lit=[tree.spanning("ac")]))
<Picture: The path from a to c>
"""

import lazy_loader

# The exports are declared in __init__.pyi and imported on first access, so that
# `hgtref infer --plot` does not import the reference implementation.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
