"""What makes compiling quick must leave the rest of the process as it was."""

import gc
from typing import NamedTuple

import numba
import numpy as np
import pytest

from freqlearn.engine.compile.calls import inline, jit_briefly
from freqlearn.engine.compile.references import by_reference


class Inner(NamedTuple):
    count: int
    share: float


class Outer(NamedTuple):
    numbers: np.ndarray
    inner: Inner


@inline
def scale(outer):
    outer.numbers[outer.inner.count] *= outer.inner.share


def scale_by_reference(outer):
    scale(by_reference(outer))


def misspell(outer):
    return by_reference(outer).number


def test_a_reference_has_the_fields_of_its_tuple():
    numbers = np.array([2.0, 4.0, 6.0])
    numba.njit(scale_by_reference)(Outer(numbers, Inner(1, 0.25)))
    assert numbers.tolist() == [2, 1, 6]


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_restores_the_settings_even_when_it_fails(collecting):
    before = numba.config.OPT, numba.config.LOOP_VECTORIZE
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(numba.TypingError, match="number"):
            jit_briefly(misspell)(Outer(np.ones(1), Inner(0, 1.0)))
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
    assert before == (numba.config.OPT, numba.config.LOOP_VECTORIZE)
