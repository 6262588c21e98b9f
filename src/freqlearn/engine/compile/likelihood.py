"""The likelihood kernel: many points at a time on one run, with or without slopes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from freqlearn.engine.compile.cache import load_kernel, register_width
from freqlearn.engine.compile.elementary import DRAFT, EXACT, LN2, Precision
from freqlearn.engine.compile.emitter import BARE, DOUBLE, INT, ROW_INT
from freqlearn.engine.compile.kernels import COUNT, OFFERED, Writer
from freqlearn.engine.trace.derivatives import slope, slope_variable
from freqlearn.engine.trace.expression import ZERO, Index, Node, load, total, where
from freqlearn.engine.trace.indexing import at_slot, of_choice
from freqlearn.engine.trace.program import Block, Program, Store, caps, spans

LANES = 16
MOST_LANES = 64
NEAR_CAP = 0.995  # this share of a cap counts as reaching it
TINY = 2.0**-20  # adding it and taking it away again rounds what is below 1e-13 to 0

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
    "capped": DOUBLE,
    "n_capped": None,
}


def likelihood_kernel(program: Program, slopes: bool, precision: Precision, at_once: int) -> int:
    """The address of a kernel that scores points. The score is NaN if a probability is not one.

    It suits a caller with so many points `at_once`. That changes its speed, and no result.
    """
    if not slopes:  # four registers, whose work the processor overlaps
        widest = 4 * register_width() * (2 if precision is DRAFT else 1)
    elif precision is EXACT and len(program.parameters) <= 2:
        widest = register_width()  # most descents end soon, and the rest would leave lanes idle
    else:
        widest = LANES
    lanes = min(widest, max(at_once, register_width()))
    return load_kernel(
        f"likelihood {slopes} {precision is DRAFT} {lanes} {program.fingerprint}",
        lambda: _LikelihoodWriter(program, slopes, precision, lanes).write(),
    )


class _LikelihoodWriter(Writer):
    """The likelihood is kept as a mantissa and an exponent, which spares a logarithm a trial."""

    def __init__(self, program: Program, slopes: bool, precision: Precision, lanes: int) -> None:
        super().__init__(program, _ARGUMENTS, lanes, precision)
        self.names = list(program.parameters)
        self.free = self.names if slopes else []
        self.pairs = [(a, b) for n, a in enumerate(self.free) for b in self.free[: n + 1]]
        self.watches_caps = program.clips and not slopes
        self.totals = ["mantissa", "exponent", "check"] + ["caps"] * self.watches_caps
        self.totals += [f"gradient {a}" for a in self.free] + [f"{a} by {b}" for a, b in self.pairs]
        emit, k = self.emit, len(self.names)
        self.carried: dict[str, int] = {}  # the state and slopes that differ from lane to lane
        for name, size in program.state.items():
            if program.depends[name]:
                self.carried[name] = size
                self.carried |= {slope_variable(name, each): size for each in self.reaching(name)}
            else:
                self.arrays[name] = emit.new_array(DOUBLE, size)
        self.state = emit.new_array(emit.wide, sum(self.carried.values()))
        self.arrays |= {
            name: emit.at(self.state, x.start) for name, x in spans(self.carried).items()
        }
        self.widths = {"points": k, "nll": 1, "parameters": k, "gradient": k, "information": k * k}
        self.widths["capped"] = 1
        self.arrays |= {f"<{name}>": emit.new_array(emit.wide) for name in self.totals}
        for name, size in self.widths.items():
            self.arrays[f"<{name}>"] = emit.new_array(emit.doubles, size)
        self.arrays["<stretches>"] = emit.new_array(emit.doubles, k)
        self.arrays |= {name: emit.new_array(DOUBLE, k) for name in ("<lows>", "<highs>")}

    def reaching(self, variable: str) -> list[str]:
        return [name for name in self.free if name in self.program.depends[variable]]

    def write(self) -> Any:
        emit, given = self.emit, self.emit.arguments
        for n, (low, high) in enumerate(self.program.parameters.values()):
            self.run([Store("<lows>", {n: ZERO + low}), Store("<highs>", {n: ZERO + high})])
        with emit.loop(given["n_points"], emit.lanes) as first:
            for lane, cell in self.each_lane(first, {"points": range(len(self.names))}):
                emit.put(emit.get(cell), lane)
            self.find_parameters()
            for n, name in enumerate(self.names):
                value = emit.get(self.place("<parameters>", n))
                self.leaves["parameter", name] = emit.convert(value, emit.wide)
            self.set({name: ZERO + (name == "mantissa") for name in self.totals})
            with emit.steady_numbers_here(), emit.loop(given["n_rows"]) as t:
                row = emit.at(given["rows"], t, OFFERED + max(self.program.choose))
                inputs = emit.at(given["inputs"], t, sum(self.program.inputs.values()))
                self.do_row(row, inputs, self.score)
                if self.precision is DRAFT:
                    with self.when("==", self.code.and_(t, INT(7)), 7):
                        self.drop_tiny_numbers()
            results = self.results()
            self.run([Store(f"<{name}>", values) for name, values in results.items()])
            self.write_out(first, results)
            if self.watches_caps:
                with self.when(">", given["n_capped"], 0):
                    self.run([Store("<capped>", {0: Node("<=", 2, load("<caps>"))})])
                    self.write_out(first, {"capped": [0]})
        self.code.ret_void()
        return emit.module

    def drop_tiny_numbers(self) -> None:
        """What decays soon nears the least single-precision number, where processors are slow."""
        emit = self.emit
        with emit.loop(INT(sum(self.carried.values()))) as n:
            raised = self.code.fadd(emit.get(emit.at(self.state, n)), emit.wide(TINY))
            emit.put(self.code.fsub(raised, emit.wide(TINY)), emit.at(self.state, n))

    def write_out(self, first: Any, columns: Mapping[str, Iterable[Index]]) -> None:
        for lane, cell in self.each_lane(first, columns):
            self.emit.put(self.emit.get(lane), cell)

    def each_lane(self, first: Any, columns: Mapping[str, Iterable[Index]]) -> Iterator[Any]:
        """Pair each lane of some vectors with its cell in an argument, which has a row a point."""
        emit = self.emit
        with emit.loop(INT(emit.lanes)) as lane:
            for name, places in columns.items():
                row = emit.at(emit.arguments[name], self.code.add(first, lane), self.widths[name])
                for n in places:
                    yield emit.lane(self.place(f"<{name}>", n), lane), emit.at(row, n)

    def find_parameters(self) -> None:
        """And their slopes. In a box of zeros, the points are the parameters."""
        emit, k, box = self.emit, len(self.names), self.emit.arguments["box"]
        self.arrays |= {"<bottoms>": box, "<tops>": emit.at(box, k)}
        names = ("<points>", "<bottoms>", "<tops>", "<lows>", "<highs>")
        point, bottom, top, low, high = map(load, names)
        value, stretch = _from_search_scale(point, bottom, top, low, high)
        stores = [Store("<parameters>", {0: where(top, value, point)})]
        stores += [Store("<stretches>", {0: where(top, stretch, 1)})] * bool(self.free)
        whole = self.arrays
        with emit.loop(INT(k)) as n:  # in the kernel, which is then far quicker to compile
            self.arrays = {x: emit.at(whole[x], n) for x in (*names, "<parameters>", "<stretches>")}
            self.run(stores)
        self.arrays = whole

    def change(self, block: Block) -> None:
        stores = []
        for store in block.stores:
            for name in self.reaching(store.variable):
                slopes = {index: slope(node, name) for index, node in store.values.items()}
                stores.append(Store(slope_variable(store.variable, name), slopes))
            stores.append(store)
        self.run(stores)

    def set(self, totals: Mapping[str, Node], written: Mapping[bytes, Any] | None = None) -> None:
        self.run([Store(f"<{name}>", {0: node}) for name, node in totals.items()], written)

    def score(self, choose: Block) -> None:
        chosen = of_choice(choose.results)
        floored = Node("max", chosen, self.precision.smallest_probability)
        if self.watches_caps:
            self.count_caps(chosen)
        count = self.row[COUNT]
        self.leaves["count", None] = self.code.sitofp(count, DOUBLE)
        sums = {"check": self.check(chosen, choose)} | self.slope_terms(chosen, choose.results)
        written: dict[bytes, Any] = {}
        for node in (floored, *sums.values()):
            self.emit.value(node, written, self.leaf)
        with self.code.if_else(self.code.icmp_signed("==", count, INT(1))) as (once, repeated):
            with once:
                product = load("<mantissa>") * floored
                terms = sums | {"exponent": Node("exponent", product)}
                self.set({"mantissa": Node("mantissa", product)} | _added(terms), written)
            with repeated:
                terms = sums | {"exponent": Node("log", floored) * (1 / LN2)}
                terms = {name: term * Node("count") for name, term in terms.items()}
                self.set(_added(terms), written)

    def check(self, chosen: Node, choose: Block) -> Node:
        """The bit operations would lose a NaN. This keeps it, and falls below 0 for a stray."""
        doubtful = [p for p in choose.results if not self.program.is_never_negative(p)]
        if choose.is_softmax or (self.precision is DRAFT and not doubtful):
            return chosen
        strays = Node("min", chosen * (1 - chosen), 0)
        for p in doubtful if len(choose.results) > 2 else []:
            strays = Node("min", strays, p, label=BARE)
        return strays

    def count_caps(self, chosen: Node) -> None:
        """Keep the most caps that one choice has reached, if the caller has room for the answer."""
        with self.when(">", self.emit.arguments["n_capped"], 0):
            shares = [cap * (1 / cap.inputs[1].label) for cap in caps([chosen])]
            reached = total(Node("<", NEAR_CAP, share) for share in shares)
            self.set({"caps": Node("max", load("<caps>"), reached)})

    def slope_terms(self, chosen: Node, probabilities: list[Node]) -> dict[str, Node]:
        """One choice's part in the gradient of the log likelihood, and in the information."""
        floor = self.precision.smallest_probability
        if len(probabilities) == 2:
            # The two probabilities have opposite slopes, so the chosen one tells all.
            other, probabilities = Node("max", 1 - chosen, 1e-15), [chosen]
            weights = [1 / (Node("max", chosen, floor) * other)]
            scores = {name: slope(chosen, name) * (weights[0] * other) for name in self.free}
        else:
            weights = [1 / Node("max", each, floor) for each in probabilities]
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

    def results(self) -> dict[str, dict[Index, Node]]:
        """What goes in each of the arguments that take results, by its place in a point's row."""
        log_likelihood = load("<exponent>") * LN2 + Node("log", load("<mantissa>"))
        valid = Node("<=", -self.precision.rounding, load("<check>"))
        k, place = len(self.names), self.names.index
        stretch = {name: load("<stretches>", place(name)) for name in self.free}
        return {
            "nll": {0: where(valid, 0, float("nan")) - log_likelihood},
            "parameters": {
                n: load("<parameters>", n) for n in range(k * (self.precision is EXACT))
            },
            "gradient": {place(a): -load(f"<gradient {a}>") * stretch[a] for a in self.free},
            "information": {
                place(a) * k + place(b): load(f"<{a} by {b}>") * stretch[a] * stretch[b]
                for a, b in self.pairs
            },
        }


def _from_search_scale(
    point: Node, bottom: Node, top: Node, low: Node, high: Node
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
