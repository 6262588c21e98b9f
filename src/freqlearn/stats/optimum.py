"""Minimise a smooth function to nearly full precision, so that results do not vary by machine."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from freqlearn.stats.r_syntax import RegressionError

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # a value and its exact gradient


def differentiate(function: Callable[[np.ndarray], np.ndarray], point: np.ndarray) -> np.ndarray:
    """Central differences, with the derivative for each coordinate along the first axis."""
    steps = 1e-5 * np.maximum(1, np.abs(point))
    return np.array(
        [
            (function(point + shift) - function(point - shift)) / (2 * step)
            for step, shift in zip(steps, np.diag(steps), strict=True)
        ]
    )


def minimise(
    objective: Objective, start: np.ndarray, inverse_curvature: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The minimum and the inverse of the Hessian there.

    BFGS comes close, but judges by function values, whose last digits are noise.
    Newton steps on the gradient finish the work, and prove that the point is a minimum.
    """
    # Rescaled so that the guessed curvature is 1, which lets BFGS take full steps at once.
    root = np.linalg.cholesky(inverse_curvature)

    def rescaled(shift: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(start + root @ shift)
        return value, root.T @ gradient

    search = optimize.minimize(rescaled, 0 * start, jac=True, method="BFGS", tol=1e-5)
    point = start + root @ search.x
    for _ in range(20):
        hessian = differentiate(lambda x: objective(x)[1], point)
        if not np.isfinite(hessian).all():
            break
        curvatures, axes = np.linalg.eigh(root.T @ (hessian + hessian.T) / 2 @ root)
        axes = root @ axes
        if curvatures[0] < -1e-5:  # a saddle, such as a variance of zero that should be more
            search = optimize.minimize(
                rescaled, np.linalg.solve(root, point + axes[:, 0] - start), jac=True, tol=1e-5
            )
            point = start + root @ search.x
            continue
        curved = curvatures > 1e-12
        inverse = (axes[:, curved] / curvatures[curved]) @ axes[:, curved].T
        anchor = point
        for _ in range(3):
            gradient = objective(point)[1]
            point = point - inverse @ gradient
        near = np.abs(point - anchor) < 1e-6 * np.maximum(1, np.abs(point))
        if near.all() and np.abs(root.T @ gradient).max() < 1e-6:
            return point, inverse
    raise RegressionError(
        "The fit did not converge, so there are no estimates. "
        "The data may be too few for these random effects: try fewer of them."
    )
