// Every number here was simulated by the library. This script looks results up and draws them.
const root = document.getElementById("sliders");
const BOX = { width: 320, height: 220, left: 46, right: 296, top: 12, bottom: 178 };
const CONTROLS = {
  alpha: { label: "Learning rate α (Delta)", stops: DATA.rates, start: 0.3 },
  decay: { label: "Decay d (Decay)", stops: DATA.rates, start: 0.1 },
  c: { label: "Consistency c (both)", stops: DATA.consistencies, start: 1 },
  ratio: { label: "AB:CD trials (both)", stops: DATA.ratios, start: "2:1" },
};

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addPanel(title) {
  const figure = add(panels, "figure");
  add(figure, "figcaption", { textContent: title });
  return draw(figure, "svg", { viewBox: `0 0 ${BOX.width} ${BOX.height}`, role: "img" });
}

/** Clear a panel and draw its axes. Ticks are [value, text], and the outer ones set the range. */
function axes(svg, xTicks, yTicks, xLabel, yLabel) {
  const scale = (ticks, from, to) => (value) =>
    from + ((to - from) * (value - ticks[0][0])) / (ticks.at(-1)[0] - ticks[0][0]);
  const x = scale(xTicks, BOX.left, BOX.right);
  const y = scale(yTicks, BOX.bottom, BOX.top);
  svg.replaceChildren();
  for (const [value, text] of yTicks) {
    draw(svg, "path", { class: "grid", d: `M${BOX.left} ${y(value)}H${BOX.right}` });
    draw(svg, "text", { x: BOX.left - 5, y: y(value) + 4, "text-anchor": "end" }, text);
  }
  const centred = { "text-anchor": "middle" };
  for (const [value, text] of xTicks) {
    draw(svg, "text", { x: x(value), y: BOX.bottom + 17, ...centred }, text);
  }
  draw(svg, "text", { x: (BOX.left + BOX.right) / 2, y: BOX.height - 6, ...centred }, xLabel);
  const upright = `translate(10 ${(BOX.top + BOX.bottom) / 2}) rotate(-90)`;
  draw(svg, "text", { transform: upright, ...centred }, yLabel);
  return { x, y };
}

function curve(svg, points, colour, dashed) {
  draw(svg, "polyline", { points: points.join(" "), stroke: colour, class: dashed ? "dashed" : "" });
}

/** Name curves at their right ends, nudged apart where they would overlap. */
function nameCurves(svg, ends) {
  let lowest = BOX.bottom + 16;
  for (const end of [...ends].sort((a, b) => b.y - a.y)) {
    lowest = Math.min(end.y + 4, lowest - 12);
    const position = { x: BOX.right + 2, y: Math.max(lowest, 10) };
    draw(svg, "text", { ...position, class: "name", style: `fill: ${end.colour}` }, end.name);
  }
}

function drawValues(svg, model, curves) {
  const highest = Math.max(...curves.flat());
  const top = [1, 2, 4, 8, 12, 20, 40, 80].find((limit) => limit >= highest);
  const ticks = (values) => values.map((value) => [value, String(value)]);
  const { x, y } = axes(
    svg,
    ticks([0, 1, 2, 3].map((third) => (third * DATA.length) / 3)),
    ticks([0, top / 2, top]),
    "Training trial",
    "Mean value",
  );
  const ends = DATA.options.map((option, index) => {
    const points = curves[index].map((value, block) => [x(DATA.trials[block]), y(value)]);
    curve(svg, points, option.colour, index % 2);
    return { ...option, y: points.at(-1)[1], value: curves[index].at(-1) };
  });
  nameCurves(svg, ends);
  const finals = ends.map((end) => `${end.name} ${end.value.toFixed(2)}`).join(", ");
  svg.setAttribute("aria-label", `${model.label}'s values in the last block: ${finals}.`);
}

function drawPreferences(svg, preferences, ratio) {
  const { x, y } = axes(
    svg,
    DATA.ratios.map((text, index) => [index, text]),
    [0, 0.5, 1].map((share) => [share, percent(share)]),
    "AB:CD trials in training",
    "Choices of C",
  );
  DATA.models.forEach((model, index) => {
    const points = preferences[index].map((share, stop) => [x(stop), y(share)]);
    curve(svg, points, model.colour, index);
    draw(svg, "circle", { cx: points[ratio][0], cy: points[ratio][1], r: 5, fill: model.colour });
    const key = { x: BOX.right, y: BOX.top + 15 * (index + 1), "text-anchor": "end" };
    const text = `${index ? "╌" : "—"} ${model.label}`;
    draw(svg, "text", { ...key, class: "name", style: `fill: ${model.colour}` }, text);
  });
  const lines = DATA.models.map(
    (model, index) => `${model.label}: ${preferences[index].map(percent).join(", ")}.`,
  );
  svg.setAttribute("aria-label", `Choices of C at ${DATA.ratios.join(", ")}. ${lines.join(" ")}`);
}

function update() {
  const at = {};
  for (const [name, control] of Object.entries(CONTROLS)) {
    at[name] = control.input.valueAsNumber;
    control.shown.textContent = control.stops[at[name]];
    control.input.setAttribute("aria-valuetext", control.stops[at[name]]);
  }
  const preferences = DATA.models.map((model, index) => {
    drawValues(valuePanels[index], model, model.values[at.ratio][at[model.rate]][at.c]);
    return model.preference.map((results) => results[at[model.rate]][at.c]);
  });
  drawPreferences(preferencePanel, preferences, at.ratio);
  DATA.models.forEach((model, index) => {
    const share = preferences[index][at.ratio];
    const verdict = Math.abs(share - 0.5) < 0.025 ? "no clear preference" : `prefers ${share > 0.5 ? "C" : "A"}`;
    readouts[index].textContent = `${model.label} chooses C ${percent(share)} of the time: ${verdict}.`;
  });
}

root.replaceChildren();
const controls = add(root, "div", { className: "controls" });
for (const [name, control] of Object.entries(CONTROLS)) {
  const label = add(controls, "label", { textContent: `${control.label} ` });
  control.shown = add(label, "b", { ariaHidden: "true" });
  control.input = add(label, "input", {
    type: "range",
    name,
    max: control.stops.length - 1,
    value: control.stops.indexOf(control.start),
    oninput: update,
  });
}
const panels = add(root, "div", { className: "panels" });
const valuePanels = DATA.models.map((model) => addPanel(`${model.label}: values`));
const preferencePanel = addPanel("C or A? The first test trial");
const summary = add(panels, "div", { className: "summary" });
const status = add(summary, "div", { role: "status" });
const readouts = DATA.models.map((model) =>
  add(status, "p", { style: `border-color: ${model.colour}` }),
);
add(summary, "small", {
  textContent:
    `Simulated: means of ${DATA.learners.toLocaleString("en")} learners, with values in blocks of trials. ` +
    "Watch Decay's axis: it rescales.",
});
update();
