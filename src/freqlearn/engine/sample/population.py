"""The population: a normal distribution of people's parameters, each as log odds within its bounds.

A *dimension* is one parameter in one condition. The sampler sees the population as a `position`:
a vector of coefficients, logarithms of spreads, and partial correlations as inverse tanh.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import inline, jit, jit_allocating
from freqlearn.engine.compile.exact import exp, log, logistic
from freqlearn.engine.sample.matrices import cholesky

COEFFICIENT, SPREAD, CORRELATION = range(3)
NOT_FREE = -1
STEP = 1e-5  # of the finite differences
SLICE_WIDTH = 2.0


class Layout(NamedTuple):
    """Where each number of the population is in a position, or `NOT_FREE`, and its prior."""

    coefficient: ndarray  # by predictor, of which the first is 1, and dimension
    fixed_mean: ndarray  # by dimension; 0 where the mean is free
    spread: ndarray  # by dimension
    correlation: ndarray  # by two dimensions, below the diagonal
    present: ndarray  # by pattern and dimension: people of one pattern did the same conditions
    # The rest go with the places of a position.
    kind: ndarray
    centre: ndarray  # of a coefficient's normal prior
    scale: ndarray  # of that prior, or of a spread's half-t
    shape: ndarray  # the half-t's degrees of freedom, or the beta prior's of a correlation


class Gaussian(NamedTuple):
    """The population at one position. A dimension that a pattern lacks is standard normal at 0."""

    coefficients: ndarray  # by predictor and dimension
    root: ndarray  # by pattern: the covariance's Cholesky factor
    whiten: ndarray  # its inverse
    precision: ndarray
    log_scale: ndarray  # the logarithm of the root's determinant


class Moments(NamedTuple):
    """All that the population's density needs: sums over each pattern's people.

    They are sums of products of the predictors x and the residuals r from `origin`'s means.
    """

    origin: ndarray
    xx: ndarray
    xr: ndarray
    rr: ndarray  # the lower triangle


@jit_allocating
def new_gaussian(layout: Layout) -> Gaussian:
    n_patterns, n = layout.present.shape
    shape = (n_patterns, n, n)
    coefficients = np.zeros(layout.coefficient.shape)
    return Gaussian(
        coefficients, np.zeros(shape), np.zeros(shape), np.zeros(shape), np.zeros(n_patterns)
    )


@jit
def unpack(layout: Layout, position: ndarray, into: Gaussian) -> None:
    """Write the population at a position. The first pattern has every dimension."""
    n, whole = len(layout.spread), into.root[0]
    for a in range(n):
        for term in range(len(layout.coefficient)):
            at = layout.coefficient[term, a]
            into.coefficients[term, a] = (
                layout.fixed_mean[a] * (term == 0) if at < 0 else position[at]
            )
        left = exp(position[layout.spread[a]])  # of the spread, once earlier dimensions are known
        for b in range(a):
            if layout.correlation[a, b] != NOT_FREE:
                twice = 2 * position[layout.correlation[a, b]]
                up, down = logistic(twice), logistic(-twice)
                whole[a, b], left = left * (up - down), left * 2 * np.sqrt(up * down)
        whole[a, a] = left

    for pattern in range(len(layout.present)):
        root, whiten, present = into.root[pattern], into.whiten[pattern], layout.present[pattern]
        if pattern > 0:
            for a in range(n):
                for b in range(a + 1):
                    root[a, b] = a == b and not present[a]
                    for m in range((b + 1) * (present[a] and present[b])):
                        root[a, b] += whole[a, m] * whole[b, m]
            cholesky(root, root)
        into.log_scale[pattern] = 0
        for a in range(n):
            into.log_scale[pattern] += log(root[a, a])
            whiten[a, a] = 1 / root[a, a]
            for b in range(a):
                total = 0.0
                for m in range(b, a):
                    total -= root[a, m] * whiten[m, b]
                whiten[a, b] = total * whiten[a, a]
        for a in range(n):
            for b in range(a + 1):
                total = 0.0
                for m in range(a, n):
                    total += whiten[m, a] * whiten[m, b]
                into.precision[pattern, a, b] = into.precision[pattern, b, a] = total


@jit
def log_prior(layout: Layout, position: ndarray) -> float:
    """With the stretch of each scale. The correlations' beta priors make the LKJ distribution."""
    total = 0.0
    for n, x in enumerate(position):
        scale, shape = layout.scale[n], layout.shape[n]
        if layout.kind[n] == COEFFICIENT:
            total -= 0.5 * ((x - layout.centre[n]) / scale) ** 2
        elif layout.kind[n] == SPREAD:
            square = (exp(x) / scale) ** 2
            total += x - 0.5 * (
                square if shape == np.inf else (shape + 1) * log(1 + square / shape)
            )
        else:
            total += shape * log(logistic(2 * x) * logistic(-2 * x))
    return total


@jit
def log_density(layout: Layout, position: ndarray, moments: Moments, room: Gaussian) -> float:
    """The log posterior of a position, given people with these moments."""
    unpack(layout, position, room)
    total, shift = log_prior(layout, position), room.coefficients
    n_terms, n = shift.shape
    for term in range(n_terms):
        for a in range(n):
            shift[term, a] -= moments.origin[term, a]
    for pattern in range(len(layout.present)):
        xx, xr, present = moments.xx[pattern], moments.xr[pattern], layout.present[pattern]
        total -= xx[0, 0] * room.log_scale[pattern]
        for a in range(n):
            for b in range((a + 1) * present[a]):
                scatter = moments.rr[pattern, a, b]
                for term in range(n_terms * present[b]):
                    scatter -= shift[term, a] * xr[term, b] + shift[term, b] * xr[term, a]
                    for other in range(n_terms):
                        scatter += shift[term, a] * xx[term, other] * shift[other, b]
                total -= room.precision[pattern, a, b] * scatter * (0.5 if a == b else 1)
    return total


@jit
def gradient(
    layout: Layout, position: ndarray, moments: Moments, room: Gaussian, slopes: ndarray
) -> None:
    """By finite differences, which cost little here. An error slows the sampler, and no more."""
    for n in range(len(position)):
        here = position[n]
        position[n] = here + STEP
        slopes[n] = log_density(layout, position, moments, room)
        position[n] = here - STEP
        slopes[n] = (slopes[n] - log_density(layout, position, moments, room)) / (2 * STEP)
        position[n] = here


@jit
def slice_each(
    layout: Layout, position: ndarray, moments: Moments, room: Gaussian, luck: ndarray
) -> None:
    """Draw each number anew given the people, by slice sampling. `luck` has a row for each."""
    height = log_density(layout, position, moments, room)
    for n in range(len(position)):
        here, level = position[n], height + log(luck[n, 0])
        low = here - SLICE_WIDTH * luck[n, 1]
        high = low + SLICE_WIDTH
        for attempt in range(2, luck.shape[1]):
            position[n] = low + (high - low) * luck[n, attempt]
            found = log_density(layout, position, moments, room)
            if found > level:
                height = found
                break
            low, high = (position[n], high) if position[n] < here else (low, position[n])
            position[n] = here


@inline
def residuals(
    coefficients: ndarray, x: ndarray, present: ndarray, values: ndarray, into: ndarray
) -> None:
    """One person's distance from their mean."""
    for a in range(len(values)):
        into[a] = values[a] * present[a]
        for term in range(len(x) * present[a]):
            into[a] -= x[term] * coefficients[term, a]
