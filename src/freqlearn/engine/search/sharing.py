"""Optima that the processes of one build share, since many chapters fit the same people.

The build names a folder that it deletes at its end, so nobody's fit is kept. A run's optimum
depends on nothing but what is hashed here, so sharing changes no result.
"""

import hashlib
import json
import os
import uuid
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import SOURCE_HASH
from freqlearn.engine.objective import Part
from freqlearn.engine.search.optimum import Found
from freqlearn.paths import SHARED_FITS_VARIABLE

# For each folder, the files that this process has read, and their optima.
_read: dict[Path, tuple[set[Path], dict[str, list]]] = defaultdict(lambda: (set(), {}))


class SharedOptima:
    """Those of one part of an objective, for one unit, effort and seed."""

    def __init__(self, part: Part, *settings: float) -> None:
        conventions, trials, inputs = part.prepared
        model = (part.checked.program.fingerprint, [np.array(x).tolist() for x in conventions])
        identity = (SOURCE_HASH, model, settings)
        self.folder = Path(os.environ[SHARED_FITS_VARIABLE], _digest(repr(identity).encode()))
        self.keys = {}
        for run in part.members.tolist():
            rows = slice(*trials.starts[run : run + 2])
            arrays = (trials.fresh, trials.offered, trials.slot, inputs)
            self.keys[run] = _digest(b"".join(each[rows].tobytes() for each in arrays))

    def fill(self, found: Found) -> ndarray:
        """Copy in what others have found, and return the runs that are left."""
        files, known = _read[self.folder]
        for file in set(self.folder.glob("*.json")) - files:
            known |= json.loads(file.read_bytes())
            files.add(file)
        for run, key in list(self.keys.items()):
            if key in known:
                for column, value in zip(found, known[key], strict=True):
                    column[run] = value
                del self.keys[run]
        return np.array(list(self.keys), np.int64)

    def add(self, found: Found) -> None:
        """Share the optima of the runs that were left."""
        if not self.keys:
            return
        rows = {key: [column[run].tolist() for column in found] for run, key in self.keys.items()}
        self.folder.mkdir(exist_ok=True)
        file = self.folder / uuid.uuid4().hex
        file.write_text(json.dumps(rows), encoding="ascii")
        file.rename(file.with_suffix(".json"))  # so that nobody reads half of it


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
