"""From an lme4-style formula and a table to the matrices of a regression."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import patsy

from freqlearn.stats.r_syntax import HELPERS, QUOTED, RegressionError, read_terms


class _Scale(patsy.state.Standardize):
    """R's scale(), which divides by the sample standard deviation; patsy's does not."""

    def transform(self, values: np.ndarray) -> np.ndarray:
        return super().transform(values, ddof=1)


# One level of nested brackets is allowed, as in (1 + log(x) | participant).
_RANDOM_TERM = re.compile(r"\+?\s*(?<!\w)\(((?:[^()|]|\([^()|]*\))+)(\|\|?)([^()|]+)\)")
_CALL = re.compile(r"\w\((?:[^()]|\([^()]*\))*\)")
_FUNCTIONS = patsy.EvalEnvironment(
    [
        {
            "np": np,
            "log": np.log,
            "exp": np.exp,
            "sqrt": np.sqrt,
            "factor": patsy.builtins.C,
            **HELPERS,
            "scale": patsy.stateful_transform(_Scale),
            "cbind": lambda *columns: np.column_stack(columns),
        }
    ]
)


@dataclass(frozen=True)
class Terms:
    """The right-hand side of a formula, with the coding that it learned from the data."""

    coding: patsy.DesignInfo
    order: list[int]  # patsy's columns in R's order: main effects first, as written
    names: list[str]

    def matrix(self, data: pd.DataFrame) -> np.ndarray:
        """The design matrix of any table that has the predictors."""
        try:
            (matrix,) = patsy.build_design_matrices([self.coding], data, NA_action="raise")
        except patsy.PatsyError as error:
            raise RegressionError(f"Cannot code the predictors: {error.message}") from None
        return np.asarray(matrix)[:, self.order]


@dataclass(frozen=True)
class Design:
    """The checked matrices of one regression."""

    formula: str
    response: np.ndarray  # one column, or successes and failures
    terms: Terms
    fixed: np.ndarray
    random: list[np.ndarray]  # one matrix for each set of correlated random effects
    random_names: list[str]
    group_name: str | None
    group: np.ndarray | None  # codes from 0


def build_design(
    formula: str,
    data: pd.DataFrame,
    reference: Mapping[str, object] | None = None,
    cluster: str | None = None,
) -> Design:
    """Read a formula, and refuse data from which its terms cannot be estimated."""
    if not isinstance(formula, str) or not isinstance(data, pd.DataFrame):
        raise TypeError("Give the formula first, as text, and then a DataFrame.")
    response, tilde, predictors = formula.partition("~")
    if not (tilde and response.strip()):
        raise RegressionError(f"Write the formula as 'outcome ~ predictors', not {formula!r}.")
    random_terms = _RANDOM_TERM.findall(predictors)
    for term in _RANDOM_TERM.finditer(predictors):
        before, after = predictors[: term.start()].strip(), predictors[term.end() :].strip()
        added = (not before or term[0].startswith("+")) and after[:1] in ("", "+", "-")
        if not added or before.count("(") != before.count(")"):
            raise RegressionError(
                f"Add the random term {term[0].lstrip('+ ')} with +. It cannot be multiplied, "
                "subtracted or put in further brackets."
            )
        if re.search("[/:*+]", group := term[3].strip()) and group.strip("`") not in data:
            raise RegressionError(
                f"Random effects for {group} are nested or crossed, and only one grouping column "
                "is supported. For the innermost level alone, make a column that joins the ids."
            )
    predictors = _RANDOM_TERM.sub("", predictors).strip().removeprefix("+") or "1"
    groups = {group.strip().strip("`") for _, _, group in random_terms}
    if "|" in _CALL.sub("", predictors) or len(groups) > 1:
        raise RegressionError(
            "Write random effects in brackets and for one grouping column, "
            "as in (1 | participant) or (1 + condition | participant)."
        )
    group_name = groups.pop() if groups else cluster
    data = _used_columns(formula, data, group_name, reference or {})

    outcome = _evaluate(f"0 + I({response})", data)
    (factor,) = outcome.design_info.factor_infos.values()
    if factor.categories == (False, True):
        outcome = outcome[:, 1:]
    elif factor.categories:
        raise RegressionError(f"The outcome {response.strip()!r} must be numbers, not text.")
    terms, fixed = _code(predictors, data)
    _check_independent(fixed, terms.names, "predictors")

    random, random_names = [], []
    for expression, bar, _ in random_terms:
        slopes, matrix = _code(expression, data)
        random += np.hsplit(matrix, matrix.shape[1]) if bar == "||" else [matrix]
        random_names += slopes.names
    group = None if group_name is None else pd.factorize(data[group_name])[0]
    if group is not None and group.max() == 0:
        raise RegressionError(f"The data hold only one {group_name}. At least two are needed.")
    if random:
        _check_independent(np.hstack(random), random_names, "random effects")
    return Design(
        formula, np.asarray(outcome), terms, fixed, random, random_names, group_name, group
    )


def names_in(formula: str) -> set[str]:
    """The words of a formula that could be columns."""
    return {quoted or word for quoted, word in re.findall(r"`([^`]+)`|([^\W\d][\w.]*)", formula)}


def _used_columns(
    formula: str, data: pd.DataFrame, group: str | None, reference: Mapping[str, object]
) -> pd.DataFrame:
    """The columns that the formula names, with text as categories, the reference level first."""
    if data.empty:
        raise RegressionError("The data have no rows.")
    words = names_in(formula)
    words |= {word.partition(".")[0] for word in words if word not in data}
    for name in (*reference, *([group] if group else [])):
        if name not in data:
            raise RegressionError(f"The data have no column {name!r}.")
    columns = {}
    for name in [name for name in data if name in words or name == group]:
        column = data[name]
        if missing := int(column.isna().sum()):
            raise RegressionError(
                f"{name!r} is missing in {missing} of {len(data)} rows. "
                f"To leave them out, pass data.dropna(subset={name!r})."
            )
        if column.dtype == object:
            column = column.infer_objects()
        if name in reference or not pd.api.types.is_numeric_dtype(column):
            column = column.astype("category")
            levels = list(column.cat.categories[np.unique(column.cat.codes.to_numpy())])
            first = reference.get(name, levels[0])
            if first not in levels:
                raise RegressionError(f"{name!r} has no level {first!r}, only {levels}.")
            if len(levels) == 1 and name != group:
                raise RegressionError(
                    f"{name!r} is {first!r} on every row. Drop it from the model."
                )
            column = column.cat.set_categories([first, *(x for x in levels if x != first)])
        elif isinstance(column.dtype, pd.api.extensions.ExtensionDtype):
            column = column.astype(column.dtype.numpy_dtype)
        columns[name] = column
    return pd.DataFrame(columns, index=data.index)


def _evaluate(expression: str, data: pd.DataFrame) -> patsy.DesignMatrix:
    try:
        with np.errstate(all="ignore"):
            terms = read_terms(expression, data)
            matrix = patsy.dmatrix(terms, data, _FUNCTIONS, patsy.NAAction(NA_types=[]))
    except patsy.PatsyError as error:
        if isinstance(error.__cause__, NameError):
            name = re.search(rf"\b{error.__cause__.name}\b[\w.]*(\s*\()?", expression)
            if name and name[1]:
                raise RegressionError(
                    f"Formulas have no function {name[0].rstrip('( ')}."
                ) from None
            missing = name[0] if name else error.__cause__.name
            raise RegressionError(f"The data have no column {missing!r}.") from None
        raise RegressionError(f"Cannot read {expression.strip()!r}: {error.message}") from None
    if not np.isfinite(matrix).all():
        name = matrix.design_info.column_names[np.isfinite(matrix).all(axis=0).argmin()]
        raise RegressionError(f"{name} is infinite or undefined on some rows.")
    return matrix


def _code(expression: str, data: pd.DataFrame) -> tuple[Terms, np.ndarray]:
    matrix = _evaluate(expression, data)
    coding = matrix.design_info
    written = read_terms(expression, data).rhs_termlist
    spans = [coding.term_slices[term] for term in sorted(written, key=lambda t: len(t.factors))]
    order = [column for span in spans for column in range(span.start, span.stop)]
    if not order:
        raise RegressionError(f"{expression.strip()!r} has no terms, not even an intercept.")
    names = [QUOTED.sub(r"\1", coding.column_names[i]).replace("[T.", "[") for i in order]
    return Terms(coding, order, names), np.asarray(matrix)[:, order]


def _check_independent(matrix: np.ndarray, names: list[str], what: str) -> None:
    if len(matrix) < len(names):
        raise RegressionError(f"{len(matrix)} rows cannot estimate {len(names)} coefficients.")
    triangle = np.linalg.qr(matrix, mode="r")
    redundant = np.abs(np.diag(triangle)) <= 1e-7 * np.linalg.norm(triangle, axis=0)
    if redundant.any():
        raise RegressionError(
            f"The {what} are collinear: {names[redundant.argmax()]} is constant, or a "
            "combination of the terms before it. Drop it, or look for an empty cell in the design."
        )
