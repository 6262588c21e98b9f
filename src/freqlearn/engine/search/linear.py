"""Solving small symmetric systems, in a fixed order and without allocating."""

from numpy import ndarray

from freqlearn.engine.compile.calls import inline


@inline
def factorise(matrix: ndarray, ridge: ndarray, factor: ndarray) -> None:
    """Write a matrix, of which the lower triangle is read, plus a diagonal `ridge` as L D L'.

    `factor` takes L below its diagonal, 1 / D on it, and D L' above. An infinite ridge holds that
    parameter still.
    """
    for i in range(len(ridge)):
        for j in range(i + 1):
            total = matrix[i, j]
            for m in range(j):
                total -= factor[m, i] * factor[j, m]
            if j < i:
                factor[j, i], factor[i, j] = total, total * factor[j, j]
            else:
                factor[i, i] = 1 / (max(total, 0.0) + ridge[i])


@inline
def solve_upper(factor: ndarray, vector: ndarray) -> None:
    """Solve L' x = vector, in place."""
    for i in range(len(vector) - 1, -1, -1):
        for m in range(i + 1, len(vector)):
            vector[i] -= factor[m, i] * vector[m]


@inline
def solve(factor: ndarray, vector: ndarray) -> float:
    """Solve L D L' x = vector, in place, and return their inner product."""
    for i in range(len(vector)):
        for m in range(i):
            vector[i] -= factor[i, m] * vector[m]
    product = 0.0
    for i in range(len(vector)):
        product += vector[i] * vector[i] * factor[i, i]
        vector[i] *= factor[i, i]
    solve_upper(factor, vector)
    return product
