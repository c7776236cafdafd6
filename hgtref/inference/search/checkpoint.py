"""Save the state of a search after each round, so that a killed run can resume."""

import hashlib
import io
import zipfile
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from hgtref.errors import InputError
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.model import Parameters
from hgtref.inference.preprocessing.genes import GeneSet
from hgtref.inference.search.hill_climbing import SearchState
from hgtref.io.output import write_files

FORMAT_VERSION = 1
_TREE_FIELDS = ("parent", "taxon", "age", "identifier")
_PARAMETER_FIELDS = (
    "transfer_rate",
    "gene_rates",
    "height_slope",
    "height_intercept",
    "height_variance",
)
_STATE_FIELDS = ("radius", "is_active", "target", "round_count", "is_finished")


class Checkpoint:
    """A NumPy `.npz` file at `path` that belongs to the search on `genes`.

    Attributes
    ----------
    state : SearchState or None
        The state that the file held when it was opened, if it existed.

    Raises
    ------
    InputError
        If the file is not a checkpoint, has a later format, or was written for other input.
    """

    def __init__(self, path: Path, genes: GeneSet) -> None:
        self._path, self._digest = path, _compute_digest(genes)
        self.state = self._load() if path.exists() else None

    def save(self, state: SearchState) -> None:
        """Replace the file atomically."""
        fields = dict(zip(_TREE_FIELDS, astuple(state.tree), strict=True))
        fields |= dict(zip(_PARAMETER_FIELDS, astuple(state.parameters), strict=True))
        fields |= {name: getattr(state, name) for name in _STATE_FIELDS}
        buffer = io.BytesIO()
        np.savez(buffer, format_version=FORMAT_VERSION, input_digest=self._digest, **fields)
        write_files({self._path: buffer.getvalue()})

    def _load(self) -> SearchState:
        source = str(self._path)
        try:
            with self._path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                fields: dict[str, Any] = {
                    name: array if array.ndim else array.item() for name, array in archive.items()
                }
            if fields["format_version"] > FORMAT_VERSION:
                problem = (
                    f"has format version {fields['format_version']}, which needs a later hgtref"
                )
                raise InputError(problem, source)
            if fields["input_digest"] != self._digest:
                problem = "is the checkpoint of other gene trees or options. Name another file"
                raise InputError(problem, source)
            return SearchState(
                DatedTree(*(fields[name] for name in _TREE_FIELDS)),
                Parameters(*(fields[name] for name in _PARAMETER_FIELDS)),
                *(fields[name] for name in _STATE_FIELDS),
            )
        except InputError:
            raise
        except (
            OSError,
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            zipfile.BadZipFile,
        ) as error:
            raise InputError("is not an hgtref checkpoint. Name another file", source) from error


def _compute_digest(genes: GeneSet) -> str:
    trees = genes.families
    digest = hashlib.sha256(repr(trees.names).encode())
    arrays = [trees.start, trees.parent, trees.taxon, trees.length, trees.support, genes.weights]
    for sample in filter(None, genes.distributions):
        arrays += [sample.splits, sample.split_frequency]
    for array in arrays:
        digest.update(np.ascontiguousarray(array))
    return digest.hexdigest()
