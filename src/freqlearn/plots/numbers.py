"""Numbers as they are written in a paper."""

import math
from collections import Counter
from collections.abc import Iterable

MISSING = "–"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def format_number(value: float, digits: int = 2) -> str:
    """A rounded number, with a true minus sign, no negative zero, and a power of ten if huge.

    >>> format_number(-4.266), format_number(-0.0001), format_number(2.3e14)
    ('−4.27', '0.00', '2.3 × 10¹⁴')
    """
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) >= 1e6:
        return power_of_ten(value)
    return f"{value:z.{digits}f}".replace("-", "−")


def power_of_ten(value: float, digits: int = 1) -> str:
    """A number in scientific notation.

    >>> power_of_ten(77276)
    '7.7 × 10⁴'
    """
    mantissa, exponent = f"{value:.{digits}e}".split("e")
    return f"{mantissa.replace('-', '−')} × 10{superscript(str(int(exponent)))}"


def format_bayes_factor(value: float) -> str:
    """A Bayes factor to about the precision that it deserves.

    >>> [format_bayes_factor(value) for value in (0.0004, 0.0565, 4.525, 412.58, 537563.8)]
    ['4.0 × 10⁻⁴', '0.057', '4.53', '413', '5.4 × 10⁵']
    """
    if 0 < value < 0.001 or 1000 <= value < math.inf:
        return power_of_ten(value)
    return format_number(value, 3 if value < 0.1 else 2 if value < 100 else 0)


def superscript(digits: str) -> str:
    """Digits as an exponent."""
    return digits.translate(_SUPERSCRIPT)


def format_p(p: float) -> str:
    """A p-value for a table, in APA style.

    >>> format_p(0.0426), format_p(1e-9), format_p(1.0)
    ('.043', '< .001', '> .999')
    """
    if math.isnan(p):
        return MISSING
    if p < 0.001:
        return "< .001"
    return "> .999" if p > 0.999 else f"{p:.3f}".removeprefix("0")


def p_clause(p: float) -> str:
    """A p-value for a sentence.

    >>> p_clause(0.0426), p_clause(1e-9)
    ('p = .043', 'p < .001')
    """
    text = format_p(p)
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def join_words(words: Iterable[str], empty: str = "none") -> str:
    """A list for a computed sentence.

    >>> join_words(["AB", "CD", "CA"]), join_words([])
    ('AB, CD and CA', 'none')
    """
    *others, last = list(words) or [empty]
    return f"{', '.join(others)} and {last}" if others else last


def count_words(words: Iterable[str], first: Iterable[str] = ()) -> str:
    """How often each word occurs, for a sentence: those in `first`, then the commonest.

    >>> count_words(["close", "match", "match", "differs"], first=["differs"])
    '1 differs, 2 match and 1 close'
    """
    counts = Counter(sorted(words))
    order = dict.fromkeys([*first, *(word for word, _ in counts.most_common())])
    return join_words(f"{counts[word]} {word}" for word in order if word in counts)
