"""Small matrices, in a fixed order. NumPy's products differ between processors in the last bit."""

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import inline, jit


@jit
def cholesky(matrix: ndarray, root: ndarray) -> None:
    """Write the lower triangle of `root`, with root root' = matrix. It may be the same array."""
    for a in range(len(matrix)):
        for b in range(a + 1):
            total = matrix[a, b]
            for m in range(b):
                total -= root[a, m] * root[b, m]
            root[a, b] = np.sqrt(total) if a == b else total / root[b, b]


@jit
def solve_lower(root: ndarray, vector: ndarray) -> None:
    """Solve root x = vector, in place."""
    for a in range(len(root)):
        for b in range(a):
            vector[a] -= root[a, b] * vector[b]
        vector[a] /= root[a, a]


@jit
def solve_upper(root: ndarray, vector: ndarray) -> None:
    """Solve root' x = vector, in place. Standard normal draws get that precision."""
    for a in range(len(root) - 1, -1, -1):
        for b in range(a + 1, len(root)):
            vector[a] -= root[b, a] * vector[b]
        vector[a] /= root[a, a]


@inline
def dot(a: ndarray, b: ndarray) -> float:
    """For a multiple of four numbers, in four sums that need not wait for each other."""
    s0 = s1 = s2 = s3 = 0.0
    for n in range(len(a) // 4):
        s0 += a[4 * n] * b[4 * n]
        s1 += a[4 * n + 1] * b[4 * n + 1]
        s2 += a[4 * n + 2] * b[4 * n + 2]
        s3 += a[4 * n + 3] * b[4 * n + 3]
    return (s0 + s1) + (s2 + s3)
