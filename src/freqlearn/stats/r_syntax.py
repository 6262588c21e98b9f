"""The terms of a formula, read as R reads them and handed to patsy."""

import ast
import keyword
import re
from typing import Any

import numpy as np
import pandas as pd
import patsy

from freqlearn.wording import ExplainedError

QUOTED = re.compile(r'Q\("([^"]*)"\)')
_SYNONYMS = {"as.factor": "factor"}
_KEEP_THE_TYPE = ("I", "C", "Q", "factor")


class RegressionError(ExplainedError, ValueError):
    """A regression that cannot be estimated from these data."""


def _numeric(values: Any) -> Any:
    """R calculates in doubles. NumPy would overflow small integers, and add truth values as OR."""
    is_narrow = isinstance(values, pd.Series | np.ndarray) and values.dtype.kind in "biuf"
    return values.astype(float) if is_narrow else values


HELPERS = {"numeric": _numeric}


def read_terms(expression: str, data: pd.DataFrame) -> patsy.ModelDesc:
    """The right-hand side of a formula. Its factors keep their written names."""
    written = patsy.ModelDesc.from_formula(_in_python(expression, data)).rhs_termlist
    terms = [patsy.Term([_Factor(factor.code) for factor in term.factors]) for term in written]
    return patsy.ModelDesc([], terms)


def _in_python(expression: str, data: pd.DataFrame) -> str:
    """R's spelling as patsy's: powers, `quoted names`, and columns such as lambda or rt.ms."""

    def quote(match: re.Match[str]) -> str:
        name = match[1] or match[0]
        is_awkward = name in data and ("." in name or keyword.iskeyword(name))
        return f'Q("{name}")' if match[1] or is_awkward else _SYNONYMS.get(name, name)

    return re.sub(r"""`([^`]+)`|"[^"]*"|'[^']*'|[\w.]+""", quote, expression.replace("^", "**"))


class _Factor(patsy.EvalFactor):
    def __init__(self, written: str) -> None:
        try:
            tree = ast.parse(written, mode="eval")
        except SyntaxError:
            raise RegressionError(f"Cannot read {written!r}.") from None
        super().__init__(ast.unparse(_InDoubles().visit(tree)))
        self.written = written

    def name(self) -> str:
        return self.written


class _InDoubles(ast.NodeTransformer):
    """Passes all that is calculated with through `_numeric`."""

    def number(self, node: ast.expr) -> ast.expr:
        return ast.Call(ast.Name("numeric", ast.Load()), [self.visit(node)], [])

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.BitAnd | ast.BitOr):
            return self.generic_visit(node)
        return ast.BinOp(self.number(node.left), node.op, self.number(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.USub):
            return ast.UnaryOp(node.op, self.number(node.operand))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) in _KEEP_THE_TYPE:
            return self.generic_visit(node)
        return ast.Call(node.func, [self.number(each) for each in node.args], node.keywords)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        for side in (node.left, *node.comparators):
            if isinstance(side, ast.BinOp) and isinstance(side.op, ast.BitAnd | ast.BitOr):
                raise RegressionError(
                    "Put each comparison in brackets, as in I((a > 0) & (b > 0))."
                )
        return self.generic_visit(node)
