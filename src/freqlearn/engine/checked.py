"""A model's kernels, handed out only once they agree with plain NumPy."""

import contextlib
import functools
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from freqlearn.engine.compile.elementary import DRAFT, EXACT, Precision
from freqlearn.engine.compile.kernels import step_kernel
from freqlearn.engine.compile.likelihood import LANES, likelihood_kernel
from freqlearn.engine.rows import Conventions
from freqlearn.engine.trace.tracing import trace
from freqlearn.engine.verification import Verifier
from freqlearn.models import Model, ModelError
from freqlearn.models.inspection import inspected
from freqlearn.trials import MAX_OPTIONS, TrialError

_LIBRARIES = (str(Path(__file__).parents[1]), str(Path(np.__file__).parent), contextlib.__file__)
_verifiers: dict[Any, tuple[Verifier, set[int]]] = {}  # with the kernels that passed


class CheckedModel:
    """A model, for runs with some number of options and some sizes of offer."""

    def __init__(self, model: Model, n_options: int, sizes: list[int]) -> None:
        if n_options > MAX_OPTIONS:
            raise TrialError(f"One run of a task can have at most {MAX_OPTIONS} different options.")
        self.model, self.n_options = model, n_options
        new_verifier = functools.partial(Verifier, model, n_options, sizes)
        with inspected(model) as code, explained(model):
            try:
                self.program = trace(model, n_options, sizes)
            except ModelError:
                raise
            except Exception as error:
                new_verifier()  # if NumPy objects too, its message is the one to give
                raise ModelError(
                    "NumPy allows this, but it cannot be compiled. The manual's page on models "
                    "lists what a rule can use."
                ).with_traceback(error.__traceback__) from None
            self.conventions = Conventions.of(model, self.program)
            key = (self.program.fingerprint, code, model.first_trial, model.starts_from_reward)
            if key not in _verifiers:
                _verifiers[key] = (new_verifier(), set())
        self._verifier, self._passed = _verifiers[key]

    def step_kernel(self) -> int:
        """The address of the kernel that does one trial."""
        return self._checked(step_kernel(self.program), self._verifier.check_steps)

    def likelihood_kernel(
        self, slopes: bool = False, precision: Precision = EXACT, at_once: int = LANES
    ) -> int:
        """The address of a kernel that scores points. A draft gives no result, and is unchecked."""
        kernel = likelihood_kernel(self.program, slopes, precision, at_once)
        if precision is DRAFT:
            return kernel
        return self._checked(kernel, self._verifier.check_likelihood)

    def _checked(self, kernel: int, check: Callable[[int, Conventions], None]) -> int:
        if kernel not in self._passed:
            with explained(self.model):
                check(kernel, self.conventions)
            self._passed.add(kernel)
        return kernel


@contextlib.contextmanager
def explained(model: Model) -> Iterator[None]:
    """If a rule fails, say so in a sentence, with the user's own line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if not each.filename.startswith(_LIBRARIES)]
        place = f"in {own[-1].name}" + f", at `{own[-1].line}`" * bool(own[-1].line) if own else ""
        problem = error if isinstance(error, ModelError) else f"{type(error).__name__}: {error}"
        raise model.error(f"{place}: {problem}".removeprefix(": ")) from None


def not_probabilities(model: Model, who: str, point: np.ndarray) -> ModelError:
    """The error for a model that is undefined on some trial."""
    values = ", ".join(f"{name} = {x:.3g}" for name, x in zip(model.parameters, point, strict=True))
    return model.error(
        f"its probabilities are not numbers for {who}{f' at {values}' if values else ''}, or not "
        "within 0 to 1. Look for 0 / 0, a logarithm or power of a negative number, an np.exp that "
        "overflows (softmax cannot), or an empty cell in a column that it reads."
    )
