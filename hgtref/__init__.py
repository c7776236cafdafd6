"""Species trees from gene trees under horizontal gene transfer.

>>> import hgtref
>>> genes = ["((a,b),(c,d),e);", "((a,b),(c,d),e);", "((a,c),(b,d),e);"]
>>> hgtref.compare("((a,b),(c,d),e);", hgtref.infer(genes)).missing
0
"""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from hgtref.api.comparison import compare as compare
    from hgtref.api.inference import infer as infer
    from hgtref.api.inference import score as score
    from hgtref.api.simulation import simulate as simulate

__version__ = "0.2.0"

# Loaded on first use, so that importing the package does not import Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "api.comparison": ["compare"],
        "api.inference": ["infer", "score"],
        "api.simulation": ["simulate"],
    },
)
