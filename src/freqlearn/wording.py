"""Pieces of messages. A fix is written as the user would type it, in Python or in a shell."""

import contextlib
import json
import linecache
import shlex
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

_on_command_line = ContextVar("on_command_line", default=False)


class ExplainedError(Exception):
    """An error whose message says what to do. A notebook shows that, and no traceback."""

    def _render_traceback_(self) -> list[str]:
        frames = traceback.walk_tb(self.__traceback__)
        own = [
            (f.f_code.co_filename, n)
            for f, n in frames
            if f.f_globals.get("__name__") == "__main__"
        ]
        place = [f"It came from your line: {linecache.getline(*at).strip()}" for at in own[-1:]]
        return [f"{type(self).__name__}: {self}", *place]


@contextlib.contextmanager
def for_command_line() -> Iterator[None]:
    """Within this, messages name the command's options and not Python's arguments."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def argument(name: str) -> str:
    """The name of one setting.

    >>> argument("no_answer")
    '`no_answer`'
    """
    return f"--{name.replace('_', '-')}" if _on_command_line.get() else f"`{name}`"


def typed(**settings: Any) -> str:
    """Settings, ready to paste.

    >>> settings = {"columns": {"options": ["L", "R"], "choice": "the key"}, "no_answer": ["-1"]}
    >>> print(typed(**settings))
    columns={"options": ["L", "R"], "choice": "the key"}, no_answer=["-1"]
    >>> with for_command_line():
    ...     print(typed(**settings))
    --columns 'options=L+R,choice=the key' --no-answer -1
    """
    if not _on_command_line.get():
        return ", ".join(
            f"{name}={value if value is True else json.dumps(value, ensure_ascii=False)}"
            for name, value in settings.items()
        )
    return " ".join(
        argument(name) + ("" if value is True else f" {shlex.quote(_text(value))}")
        for name, value in settings.items()
    )


def _text(value: Any, between: str = ",") -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={_text(each, '+')}" for name, each in value.items())
    return between.join(value) if isinstance(value, list) else str(value)


def some(names: Sequence[str], limit: int = 12) -> str:
    """The first few names."""
    return _first([repr(name[:60]) for name in names[:limit]], len(names))


def counted(counts: Mapping[str, int], limit: int = 12) -> str:
    """The first few values, each with how often it occurs.

    >>> counted({"left": 1200, "": 1})
    "'left' (1,200), '' (1)"
    """
    shown = [f"{value[:60]!r} ({count:,})" for value, count in list(counts.items())[:limit]]
    return _first(shown, len(counts))


def _first(shown: list[str], total: int) -> str:
    return ", ".join(shown) + f" and {total - len(shown):,} more" * (total > len(shown))
