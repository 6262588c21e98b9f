"""The likelihood kernel: up to `LANES` points at a time on one run, with or without slopes."""

from collections.abc import Iterator, Mapping
from typing import Any

from freqlearn.engine.compile.cache import load_kernel, register_width
from freqlearn.engine.compile.elementary import LN2
from freqlearn.engine.compile.emitter import BARE, DOUBLE, INT, ROW_INT
from freqlearn.engine.compile.kernels import COUNT, OFFERED, Writer
from freqlearn.engine.trace.derivatives import slope, slope_variable
from freqlearn.engine.trace.expression import ZERO, Index, Node, load, total, where
from freqlearn.engine.trace.indexing import at_slot, of_choice
from freqlearn.engine.trace.program import Block, Program, Store

LANES = 16
SMALLEST_PROBABILITY = 1e-300
ROUNDING = 1e-9  # how far outside 0 to 1 a probability may stray

# In the order of `surface.evaluate`, which says what each holds.
_ARGUMENTS = {
    "points": DOUBLE,
    "n_points": None,
    "box": DOUBLE,
    "rows": ROW_INT,
    "inputs": DOUBLE,
    "n_rows": None,
    "nll": DOUBLE,
    "parameters": DOUBLE,
    "gradient": DOUBLE,
    "information": DOUBLE,
}


def likelihood_kernel(program: Program, slopes: bool) -> int:
    """The address of a kernel that scores points. The score is NaN if a probability is not one."""
    identity = f"likelihood {slopes} {program.fingerprint}"
    return load_kernel(identity, lambda: _LikelihoodWriter(program, slopes).write())


class _LikelihoodWriter(Writer):
    """The likelihood is kept as a mantissa and an exponent, which spares a logarithm a trial."""

    def __init__(self, program: Program, slopes: bool) -> None:
        # With few parameters most descents end soon, and the rest would leave lanes idle.
        few = slopes and len(program.parameters) <= 2
        super().__init__(program, _ARGUMENTS, register_width() if few else LANES)
        self.names = list(program.parameters)
        self.free = self.names if slopes else []
        self.pairs = [(a, b) for n, a in enumerate(self.free) for b in self.free[: n + 1]]
        self.totals = ["mantissa", "exponent", "check"]
        self.totals += [f"gradient {a}" for a in self.free] + [f"{a} by {b}" for a, b in self.pairs]
        emit, k = self.emit, len(self.names)
        for name, size in program.state.items():
            # State that no parameter reaches, such as a count, is the same in every lane.
            self.arrays[name] = emit.new_array(emit.wide if program.depends[name] else DOUBLE, size)
            for parameter in self.reaching(name):
                self.arrays[slope_variable(name, parameter)] = emit.new_array(emit.wide, size)
        self.widths = {"points": k, "nll": 1, "parameters": k, "gradient": k, "information": k * k}
        for name, size in (self.widths | dict.fromkeys(self.totals, 1)).items():
            self.arrays[f"<{name}>"] = emit.new_array(emit.wide, size)
        self.arrays["<box>"] = emit.arguments["box"]

    def reaching(self, variable: str) -> list[str]:
        return [name for name in self.free if name in self.program.depends[variable]]

    def write(self) -> Any:
        emit, given = self.emit, self.emit.arguments
        with emit.loop(given["n_points"], emit.lanes) as first:
            for lane, cell in self.each_lane(first, "points", range(len(self.names))):
                emit.put(emit.get(cell), lane)
            scaled = [self.parameter(n) for n in range(len(self.names))]
            self.run([Store("<parameters>", dict(enumerate(value for value, _ in scaled)))])
            for n, name in enumerate(self.names):
                self.leaves["parameter", name] = emit.get(self.place("<parameters>", n))
            self.set({name: ZERO + (name == "mantissa") for name in self.totals})
            with emit.loop(given["n_rows"]) as t:
                row = emit.at(given["rows"], t, OFFERED + max(self.program.choose))
                inputs = emit.at(given["inputs"], t, sum(self.program.inputs.values()))
                self.do_row(row, inputs, self.score)
            for name, values in self.results([stretch for _, stretch in scaled]).items():
                self.run([Store(f"<{name}>", values)])
                for lane, cell in self.each_lane(first, name, values):
                    emit.put(emit.get(lane), cell)
        self.code.ret_void()
        return emit.module

    def each_lane(self, first: Any, name: str, columns: Any) -> Iterator[Any]:
        """Pair each lane of some vectors with its cell in the argument, which has a row a point."""
        emit = self.emit
        with emit.loop(INT(emit.lanes)) as lane:
            row = emit.at(emit.arguments[name], self.code.add(first, lane), self.widths[name])
            for n in columns:
                yield emit.lane(self.place(f"<{name}>", n), lane), emit.at(row, n)

    def parameter(self, n: int) -> tuple[Node, Node]:
        """A parameter and its slope. In a box of zeros, the points are the parameters."""
        point, bottom, top = (
            load("<points>", n),
            load("<box>", n),
            load("<box>", len(self.names) + n),
        )
        bounds = self.program.parameters[self.names[n]]
        value, stretch = _from_search_scale(point, bottom, top, *bounds)
        return where(top, value, point), where(top, stretch, 1)

    def change(self, block: Block) -> None:
        stores = []
        for store in block.stores:
            for name in self.reaching(store.variable):
                slopes = {index: slope(node, name) for index, node in store.values.items()}
                stores.append(Store(slope_variable(store.variable, name), slopes))
            stores.append(store)
        self.run(stores)

    def set(self, totals: Mapping[str, Node]) -> None:
        self.run([Store(f"<{name}>", {0: node}) for name, node in totals.items()])

    def score(self, choose: Block) -> None:
        chosen = of_choice(choose.results)
        floored = Node("max", chosen, SMALLEST_PROBABILITY)
        count = self.cell(COUNT)
        self.leaves["count", None] = self.code.sitofp(count, DOUBLE)
        # The bit operations would lose a NaN. `check` keeps it, and falls below 0 for a stray.
        strays = Node("min", chosen * (1 - chosen), 0)
        for p in choose.results if len(choose.results) > 2 else []:
            if not self.program.is_never_negative(p):
                strays = Node("min", strays, p, label=BARE)
        sums = {"check": chosen if choose.is_softmax else strays}
        sums |= self.slope_terms(chosen, choose.results)
        with self.code.if_else(self.code.icmp_signed("==", count, INT(1))) as (once, repeated):
            with once:
                product = load("<mantissa>") * floored
                terms = sums | {"exponent": Node("exponent", product)}
                self.set({"mantissa": Node("mantissa", product)} | _added(terms))
            with repeated:
                terms = sums | {"exponent": Node("log", floored) * (1 / LN2)}
                self.set(_added({name: term * Node("count") for name, term in terms.items()}))

    def slope_terms(self, chosen: Node, probabilities: list[Node]) -> dict[str, Node]:
        """One choice's part in the gradient of the log likelihood, and in the information."""
        if len(probabilities) == 2:
            # The two probabilities have opposite slopes, so the chosen one tells all.
            other, probabilities = Node("max", 1 - chosen, 1e-15), [chosen]
            weights = [1 / (Node("max", chosen, SMALLEST_PROBABILITY) * other)]
            scores = {name: slope(chosen, name) * (weights[0] * other) for name in self.free}
        else:
            weights = [1 / Node("max", each, SMALLEST_PROBABILITY) for each in probabilities]
            scores = {
                name: at_slot(
                    [slope(p, name) * w for p, w in zip(probabilities, weights, strict=True)]
                )
                for name in self.free
            }
        terms = {f"gradient {name}": score for name, score in scores.items()}
        for a, b in self.pairs:
            terms[f"{a} by {b}"] = total(
                slope(each, a) * weight * slope(each, b)
                for each, weight in zip(probabilities, weights, strict=True)
            )
        return terms

    def results(self, stretches: list[Node]) -> dict[str, dict[Index, Node]]:
        """What goes in each of the arguments that take results, by its place in a point's row."""
        log_likelihood = load("<exponent>") * LN2 + Node("log", load("<mantissa>"))
        valid = Node("<=", -ROUNDING, load("<check>"))
        stretch, place = dict(zip(self.names, stretches, strict=True)), self.names.index
        return {
            "nll": {0: where(valid, 0, float("nan")) - log_likelihood},
            "parameters": {n: load("<parameters>", n) for n in range(len(self.names))},
            "gradient": {place(a): -load(f"<gradient {a}>") * stretch[a] for a in self.free},
            "information": {
                place(a) * len(self.names) + place(b): load(f"<{a} by {b}>")
                * stretch[a]
                * stretch[b]
                for a, b in self.pairs
            },
        }


def _from_search_scale(
    point: Node, bottom: Node, top: Node, low: float, high: float
) -> tuple[Node, Node]:
    """A parameter and its slope. The search scale is log-odds, cut off at `bottom` and `top`.

    It spreads out the values near each bound, where many optima lie, and straightens the ridge
    along which a small learning rate trades off against a large beta. The bounds can be reached.
    """
    here, start, end = (Node("logistic", each) for each in (point, bottom, top))
    value = low + (high - low) * ((here - start) / (end - start))
    value = where(Node("<", point, top), Node("max", Node("min", value, high), low), high)
    return value, (high - low) * here * (1 - here) / (end - start)


def _added(terms: Mapping[str, Node]) -> dict[str, Node]:
    return {name: load(f"<{name}>") + term for name, term in terms.items()}
