"""Mistakes that NumPy lets pass: rebinding the state, random draws, and hidden memory.

They leave no mark on a rule's arithmetic, so they are found in its code and in what it can reach.
"""

import contextlib
import dis
import functools
import io
import linecache
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from types import (
    CodeType,
    FunctionType,
    LazyImportType,
    MappingProxyType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np

from freqlearn.models.combination import Combined
from freqlearn.models.declaration import Model

IN_PLACE = "Change it in place: value[choice] += x, value *= x or value[...] = x."
NO_MEMORY = "Keep what a model remembers in state variables, listed in `start` or `shared`."
_LIBRARIES = {"freqlearn", "numba", "numpy", "pandas", "scipy", *sys.stdlib_module_names}
_MAPPINGS = (dict, frozendict, MappingProxyType)
_RANDOM_MODULES = ("random", "secrets", "numpy.random")
_RANDOM_NAMES = {*_RANDOM_MODULES, "default_rng", "rvs", "urandom"}


class _Reached(NamedTuple):
    name: str
    thing: Any


@contextlib.contextmanager
def inspected(model: Model) -> Iterator[tuple[CodeType, ...]]:
    """Check the rules before and after they run. Gives all the code that they can reach."""
    roots = [*model.rules, *model.settings.values()]
    before = _reachable(roots)
    contents = list(map(_content, before))
    for name, thing in before:
        if _is_random(thing):
            raise model.error(
                f"{name} draws random numbers. A rule cannot, or the likelihood would change from "
                "call to call. Put the chance in the probabilities that `choose` returns."
            )
        if isinstance(thing, Iterator) and not isinstance(thing, io.IOBase):
            raise model.error(f"{name} remembers how often it was used. {NO_MEMORY}")
    _refuse_rebinding(model)
    try:
        yield tuple(thing.__code__ for _, thing in before if isinstance(thing, FunctionType))
    finally:  # if the rules failed, a hidden memory is the likely cause
        for n, now in enumerate(_reachable(roots)):
            if n == len(before) or now.thing is not before[n].thing or _content(now) != contents[n]:
                problem = f"its rules change {now.name}, which is not its state. {NO_MEMORY}"
                raise model.error(problem) from None


def imported(thing: Any) -> Any:
    """What a ``lazy import`` stands for. Anything else stays as it is."""
    return thing.resolve() if isinstance(thing, LazyImportType) else thing


def _content(reached: _Reached) -> object:
    thing = reached.thing
    if isinstance(thing, np.ndarray):
        return thing.tobytes()
    return len(thing) if isinstance(thing, dict | list | set | deque) else None


def _module(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, FunctionType):
        return thing.__module__ or "__main__"
    return str(getattr(thing, "__module__", None) or type(thing).__module__)


def _is_own(thing: Any) -> bool:
    """Whether it comes from the user, and not from a library."""
    return _module(thing).partition(".")[0] not in _LIBRARIES or isinstance(thing, SimpleNamespace)


def _is_random(thing: Any) -> bool:
    if isinstance(thing, FunctionType) and _is_own(thing):
        return bool(_names(thing.__code__).attributes & _RANDOM_NAMES)
    return f"{_module(thing)}.".startswith(tuple(f"{name}." for name in _RANDOM_MODULES))


def _reachable(roots: Iterable[Any]) -> list[_Reached]:
    """What these can get at through globals, closures, defaults, containers and attributes."""
    waiting = deque(_Reached(getattr(root, "__name__", "a rule"), root) for root in roots)
    found: list[_Reached] = []
    opened: set[int] = set()
    owners, attributes = [], {"__call__"}
    while waiting:
        name, thing = waiting.popleft()
        found.append(reached := _Reached(name, imported(thing)))
        if id(reached.thing) not in opened:
            opened.add(id(reached.thing))
            waiting.extend(_parts(*reached))
            if _is_own(reached.thing):
                owners.append((reached, set(getattr(reached.thing, "__dict__", ()))))
                if isinstance(reached.thing, FunctionType):
                    attributes |= _names(reached.thing.__code__).attributes
        if not waiting:  # only now is it known which attributes any of the code names
            for (name, owner), unread in owners:
                for each in sorted(unread & attributes):
                    waiting.append(_Reached(f"{name}.{each}", vars(owner)[each]))
                unread -= attributes
    return found


def _parts(name: str, thing: Any) -> Iterator[_Reached]:
    if isinstance(thing, FunctionType):
        if _is_own(thing):
            yield from _used_by(thing)
        return
    if isinstance(thing, _MAPPINGS):
        parts = list(thing.values())
    elif isinstance(thing, list | tuple | set | frozenset | deque):
        parts = list(thing)
    elif isinstance(thing, functools.partial):
        parts = [thing.func, thing.args, thing.keywords]
    elif isinstance(thing, Combined):
        parts = list(thing.rules)
    else:
        links = ("__self__", "__func__", "__wrapped__") if callable(thing) else ()
        parts = [getattr(thing, link) for link in links if hasattr(type(thing), link)]
        parts += [type(thing)] * _is_own(type(thing))
    yield from (_Reached(getattr(part, "__name__", name), part) for part in parts)


def _used_by(function: FunctionType) -> Iterator[_Reached]:
    code = function.__code__
    for name in sorted(_names(code).globals & function.__globals__.keys()):
        yield _Reached(name, function.__globals__[name])
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            yield _Reached(name, cell.cell_contents)
    for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
        yield _Reached(f"a default argument of {function.__name__}", default)


class _Names(NamedTuple):
    globals: set[str]
    attributes: set[str]  # and imports


@functools.lru_cache(maxsize=512)
def _names(code: CodeType) -> _Names:
    names = _Names(set(), set())
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasname:
            (names.globals if "GLOBAL" in step.opname else names.attributes).add(step.argval)
        elif isinstance(step.argval, CodeType):
            for outer, inner in zip(names, _names(step.argval), strict=True):
                outer |= inner
    return names


def _refuse_rebinding(model: Model) -> None:
    """``value = value * 0.9`` looks like learning, but leaves the state as it was."""
    rules = [model.update, model.without_feedback]
    for _, function in _reachable(rules):
        if isinstance(function, FunctionType) and _is_own(function):
            code = function.__code__
            if function not in rules and _returns_something(code):
                continue  # a calculation, which may reuse its arguments' names
            for name, line, read_again in _rebindings(code):
                if name in model.starts or not read_again:
                    source = linecache.getline(code.co_filename, line).strip() or f"{name} = ..."
                    raise model.error(
                        f"in {function.__name__}, `{source}` makes a new {name}, which is thrown "
                        f"away, and never changes {name} itself. {IN_PLACE}"
                    )


@functools.lru_cache(maxsize=512)
def _returns_something(code: CodeType) -> bool:
    steps = list(dis.get_instructions(code))
    returned = [steps[n - 1] for n, step in enumerate(steps) if step.opname == "RETURN_VALUE"]
    return any(step.argrepr != "None" for step in returned)


@functools.lru_cache(maxsize=512)
def _rebindings(code: CodeType) -> list[tuple[str, int, bool]]:
    """Each plain assignment to an argument: its name, its line, and whether it is used after."""
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    loops = any("BACKWARD" in step.opname for step in steps)
    stores, last_read = [], {}
    for n, step in enumerate(steps):
        if step.opcode in dis.haslocal or step.opcode in dis.hasfree:
            in_place = steps[n - 1].opname == "BINARY_OP" and steps[n - 1].argrepr.endswith("=")
            # Python may join two steps into one, as in STORE_FAST_LOAD_FAST.
            verbs = [word for word in step.opname.split("_") if word in ("STORE", "LOAD")]
            for verb, name in zip(verbs, np.atleast_1d(step.argval).tolist(), strict=False):
                if verb == "LOAD":
                    last_read[name] = n
                elif name in arguments and not in_place:
                    stores.append((name, (step.positions and step.positions.lineno) or 0, n))
    return [(name, line, loops or last_read.get(name, -1) >= n) for name, line, n in stores]
