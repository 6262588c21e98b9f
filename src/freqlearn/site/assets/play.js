// DATA holds the library's task definitions and the papers' printed means.
const HOME = `freqlearn-game-1:${location.pathname.replace(/index\.html$/, "")}`;
const ASKED = Object.keys(DATA.designs).find((name) => name === new URLSearchParams(location.search).get("design"));
let STORE = storeFor(ASKED);
const PAUSE_MS = { feedback: 900, none: 400 };
const SECONDS_A_TRIAL = 2;
const KEYS = { arrowleft: 0, f: 0, arrowright: 1, j: 1 };
const SHAPES = {
  circle: "M50 6a44 44 0 1 0 .1 0z",
  square: "M12 12h76v76H12z",
  triangle: "M50 8 96 88H4z",
  diamond: "M50 2 88 50 50 98 12 50z",
  star: "M50 4 62 36 97 38 70 60 79 94 50 75 21 94 30 60 3 38 38 36z",
  cross: "M36 6h28v30h30v28H64v30H36V64H6V36h30z",
  moon: "M76 10a45 45 0 1 0 0 80 42 42 0 0 1 0-80z",
  hourglass: "M14 8h72L58 50 86 92H14L42 50z",
};
const byId = (id) => document.getElementById(id);

let game = null; // everything needed to resume, stored after each answer
let shownAt = null; // when the trial on screen appeared; null while no answer is expected
let pause = null;
let stored = true;

// Setting up

function shuffled(items) {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = Math.floor(Math.random() * (last + 1));
    [result[last], result[other]] = [result[other], result[last]];
  }
  return result;
}

function newRun(condition, shapes) {
  const task = DATA.tasks[condition];
  // As in both papers, training pairs sit side by side, and an option never moves.
  const layout = shuffled(task.phases[0].offers).flatMap((offer) => shuffled(offer.options));
  const schedule = task.phases.flatMap(({ name, feedback, offers }) =>
    shuffled(offers.flatMap((offer) => Array(offer.n).fill({ phase: name, feedback, offer }))),
  );
  const shapeOf = Object.fromEntries(layout.map((option) => [option, shapes.pop()]));
  return { condition, task, layout, shapeOf, schedule, answers: [], briefedAt: -1 };
}

function newGame(design, code) {
  const letters = Array.from({ length: 8 }, () => shuffled("bcdfghjkmnpqrstvwxz")[0]).join("");
  // Random letters come first, so ids are unique and no spreadsheet sees a formula, number or date.
  const participant = [letters, code.trim().replace(/\s+/g, " ")].filter(Boolean).join("-");
  const shapes = shuffled(Object.keys(SHAPES));
  const runs = shuffled(DATA.designs[design].conditions).map((name) => newRun(name, shapes));
  return { participant, title: DATA.designs[design].title, runs };
}

function drawReward({ means, sds }, option) {
  if (!sds) return Math.random() < means[option] ? 1 : 0;
  const radius = Math.sqrt(-2 * Math.log(1 - Math.random())); // Box-Muller
  const normal = radius * Math.cos(2 * Math.PI * Math.random());
  return Math.round(100 * (means[option] + sds[option] * normal)) / 100;
}

// Keeping answers

/** A link to one design never opens a game of another, which stays where it is, unharmed. */
function storeFor(design) {
  if (!design) return HOME;
  const own = `${HOME}?design=${design}`;
  const earlier = read(HOME);
  const names = (conditions) => String([...conditions].sort());
  const another = earlier && names(earlier.runs.map((run) => run.condition)) !== names(DATA.designs[design].conditions);
  return read(own) || another ? own : HOME;
}

function read(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function store() {
  try {
    if (game) localStorage.setItem(STORE, JSON.stringify(game));
    else localStorage.removeItem(STORE);
    stored = true;
  } catch {
    stored = false;
  }
  byId("unstored").hidden = stored;
}

function restore() {
  game = read(STORE);
  show();
}

function trialTable() {
  const header = "participant,condition,trial,phase,options,choice,reward,better,shape,position,rt_ms";
  const participant = `"${game.participant.replaceAll('"', '""')}"`;
  const rows = game.runs.flatMap((run) =>
    run.answers.map(({ choice, reward, ms }, index) => {
      const { phase, offer } = run.schedule[index];
      const better = Number(choice === offer.options[0]);
      const seen = [run.shapeOf[choice], run.layout.indexOf(choice) + 1];
      return [participant, run.condition, index + 1, phase, offer.name, choice, reward, better, ...seen, ms];
    }),
  );
  // The byte-order mark tells Excel that the file is UTF-8.
  return `\ufeff${[header, ...rows].join("\r\n")}\r\n`;
}

function download() {
  const href = URL.createObjectURL(new Blob([trialTable()], { type: "text/csv" }));
  const name = `trials-${game.participant.split("-")[0]}${currentRun() ? "-unfinished" : ""}.csv`;
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

// Playing

const currentRun = () => game.runs.find((run) => run.answers.length < run.schedule.length);
const currentTrial = (run) => run.schedule[run.answers.length];
const onOffer = (run) => run.layout.filter((name) => currentTrial(run).offer.options.includes(name));
const isNew = (run) => run.condition === "Losses"; // no published mean goes with it
const points = (run, amount) => amount.toFixed(run.task.sds ? 2 : 0).replace("-", "−");

function answer(choice) {
  if (shownAt === null) return;
  const run = currentRun();
  const { feedback } = currentTrial(run);
  const reward = feedback ? drawReward(run.task, choice) : null;
  run.answers.push({ choice, reward, ms: Math.round(performance.now() - shownAt) });
  store();
  shownAt = null;
  byId("save-part").hidden = byId("footer").hidden = false;
  byId("board").dataset.ready = false;
  byId("board").children[run.layout.indexOf(choice)].classList.add("chosen");
  if (feedback) {
    const unit = reward === 1 && !run.task.sds ? "point" : "points";
    byId("feedback").textContent = `${reward > 0 ? "+" : ""}${points(run, reward)} ${unit}`;
    showTotal(run, true);
  }
  pause = setTimeout(show, feedback ? PAUSE_MS.feedback : PAUSE_MS.none);
}

// Screens

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function addShape(parent, shape) {
  const svg = draw(parent, "svg", { viewBox: "0 0 100 100", "aria-hidden": true });
  draw(svg, "path", { d: SHAPES[shape] });
}

function show() {
  clearTimeout(pause);
  shownAt = null;
  const run = game && currentRun();
  let screen = game ? "results" : "welcome";
  if (run) {
    const done = run.answers.length;
    const newPhase = run.schedule[done - 1]?.phase !== run.schedule[done].phase;
    screen = newPhase && run.briefedAt < done ? "instructions" : "trial";
  }
  const arriving = byId(screen).hidden;
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== screen;
  // Not on the first trial, where the second tap of a double tap on Continue could land on it.
  byId("footer").hidden = !game || (screen === "trial" && !game.runs[0].answers.length);
  byId("save-part").hidden = !run || !game.runs[0].answers.length;
  byId("who").textContent = game ? `${game.title}. Participant ${game.participant}` : "";
  ({ instructions: showInstructions, trial: showTrial, results: showResults })[screen]?.(run);
  if (arriving) byId(screen).querySelector("h1").focus();
}

function showInstructions(run) {
  const number = game.runs.indexOf(run) + 1;
  const first = !run.answers.length;
  const part = `Part ${first ? 1 : 2} of 2`;
  byId("heading").textContent = game.runs.length > 1 ? `Game ${number}. ${part}` : part;
  const training = [
    number > 1 && "This is a new game with new shapes. Nothing that you learned carries over.",
    "There are four shapes, and each trial offers two. Some shapes pay better than others. Find out which by trying them, and win as many points as you can.",
    run.task.sds
      ? `What a shape pays varies from trial to trial, and is ${isNew(run) ? "often" : "sometimes"} below zero.`
      : "A choice wins one point or none. No shape wins every time.",
  ];
  const test = [
    "The same shapes now come in new pairs. Each pays as it did before.",
    currentTrial(run).feedback
      ? "Keep winning as many points as you can."
      : "You will no longer see what you win. Use what you have learned to choose the better shape.",
  ];
  byId("briefing").replaceChildren();
  for (const text of (first ? training : test).filter(Boolean)) add(byId("briefing"), "p", text);
}

function showTotal(run, visible) {
  const total = run.answers.reduce((sum, { reward }) => sum + reward, 0);
  byId("total").textContent = visible ? `Points: ${points(run, total)}` : "";
}

function showTrial(run) {
  const board = byId("board");
  board.replaceChildren();
  for (const option of run.layout) {
    const button = add(board, "button");
    button.setAttribute("aria-label", run.shapeOf[option]);
    button.disabled = !onOffer(run).includes(option);
    button.onclick = () => answer(option);
    addShape(button, run.shapeOf[option]);
  }
  board.dataset.ready = true;
  byId("count").textContent = `Trial ${run.answers.length + 1} of ${run.schedule.length}`;
  Object.assign(byId("progress"), { max: run.schedule.length, value: run.answers.length });
  byId("feedback").textContent = "";
  showTotal(run, currentTrial(run).feedback);
  shownAt = performance.now();
}

/** Tell the player what one game was about, and return their share of C choices on CA trials. */
function debrief(run) {
  const parent = byId("debrief");
  const { A, C } = run.shapeOf;
  const critical = run.answers.filter((_, index) => run.schedule[index].offer.name === "CA");
  const nC = critical.filter(({ choice }) => choice === "C").length;
  const share = nC / critical.length;
  const training = run.answers.filter((_, index) => run.schedule[index].phase === "training");
  const offers = (option) => run.task.phases[0].offers.find((o) => o.options.includes(option)).n;
  add(parent, "h2", game.runs.length > 1 ? `The ${run.condition} game` : "What was going on");
  const contrast =
    offers("A") > offers("C")
      ? `but the ${A} (A) was offered more often, so it had more chances to pay`
      : "and both were offered equally often";
  const lost = `The ${A} (A) was offered more often than the ${C} (C), and usually lost points. Whether meeting it so often makes people like it more or less is an open question.`;
  const paid = `The ${C} (C) was set to pay a little better than the ${A} (A), ${contrast}.`;
  add(parent, "p", isNew(run) ? lost : paid);
  const table = add(parent, "table");
  const header = add(table, "tr");
  for (const text of ["In part 1", "Pays on average", "Times offered", "You chose it", "You won"]) {
    add(header, "th", text);
  }
  for (const option of [...run.layout].sort()) {
    const row = add(table, "tr");
    const name = add(row, "td");
    addShape(name, run.shapeOf[option]);
    name.append(option);
    const chosen = training.filter(({ choice }) => choice === option);
    const won = points(run, chosen.reduce((sum, { reward }) => sum + reward, 0));
    for (const text of [run.task.means[option], offers(option), chosen.length, won]) add(row, "td", text);
  }
  const result = `When C and A met, you chose C on ${nC} of ${critical.length} trials (${percent(share)}).`;
  add(add(parent, "p"), "strong", result);
  return { study: game.runs.length > 1 ? `You, ${run.condition}` : "You", estimate: share };
}

function showResults() {
  byId("debrief").replaceChildren();
  const rows = [...game.runs.map(debrief), ...DATA.published];
  byId("published").hidden = game.runs.some(isNew);
  const chart = byId("chart");
  const x = (share) => 20 + 320 * Math.min(Math.max(share, 0), 1);
  const bottom = 44 * rows.length + 6;
  const caption = (row) => `${row.study}: ${percent(row.estimate)}`;
  chart.replaceChildren();
  chart.setAttribute("viewBox", `0 0 360 ${bottom + 42}`);
  chart.setAttribute("aria-label", `Choices of C over A. ${rows.map(caption).join(". ")}.`);
  draw(chart, "path", { d: `M${x(0.5)} 0V${bottom}`, "stroke-dasharray": "3 4", opacity: 0.5 });
  draw(chart, "path", { d: `M${x(0)} ${bottom}H${x(1)}` });
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    draw(chart, "text", { x: x(share), y: bottom + 17, "text-anchor": "middle" }, percent(share));
  }
  const axis = "← prefers A  ·  choices of C  ·  prefers C →";
  draw(chart, "text", { x: x(0.5), y: bottom + 37, "text-anchor": "middle" }, axis);
  rows.forEach((row, index) => {
    const y = 44 * index + 32;
    const group = draw(chart, "g", { class: row.sd ? "published" : "you" });
    const bar = (from, to, opacity) =>
      draw(group, "path", { d: `M${x(from)} ${y}H${x(to)}`, "stroke-width": 5, opacity });
    draw(group, "text", { x: x(0), y: y - 13 }, caption(row));
    if (row.sd) {
      bar(row.estimate - row.sd, row.estimate + row.sd, 0.2);
      bar(row.low, row.high, 1);
    }
    draw(group, "circle", { cx: x(row.estimate), cy: y, r: row.sd ? 5 : 7, stroke: "none" });
  });
}

function listDesigns() {
  const preset = ASKED ?? Object.keys(DATA.designs)[0];
  for (const [name, { title, conditions }] of Object.entries(DATA.designs)) {
    const length = conditions.reduce((sum, condition) => sum + DATA.tasks[condition].length, 0);
    const label = add(byId("designs"), "label");
    const radio = { type: "radio", name: "design", value: name, checked: name === preset };
    Object.assign(add(label, "input"), radio);
    const time = `${length} trials, about ${Math.ceil((length * SECONDS_A_TRIAL) / 60)} minutes`;
    add(add(label, "span", title), "span", time).className = "small";
  }
}

// Wiring

byId("setup").onsubmit = (event) => {
  event.preventDefault();
  const design = event.target.design.value;
  game = newGame(design, byId("code").value);
  if (ASKED) {
    // The player may have picked another design. A reload must find this game, and spare any other.
    history.replaceState(null, "", `?design=${design}`);
    STORE = storeFor(design);
    game = read(STORE) ?? game;
  }
  byId("code").value = "";
  store();
  show();
};
byId("continue").onclick = () => {
  const run = currentRun();
  run.briefedAt = run.answers.length;
  store();
  show();
};
byId("save").onclick = byId("save-part").onclick = download;
byId("erase").onclick = () => {
  if (!confirm("Erase your answers from this browser? A file that you saved is kept.")) return;
  game = null;
  store();
  show();
};
addEventListener("keydown", (event) => {
  const side = KEYS[event.key?.toLowerCase()];
  const modified = event.altKey || event.ctrlKey || event.metaKey;
  if (side === undefined || shownAt === null || event.repeat || modified) return;
  event.preventDefault();
  answer(onOffer(currentRun())[side]);
});
// Another tab with the same game has moved on: follow it, so that neither overwrites the other.
addEventListener("storage", (event) => event.key === STORE && restore());
addEventListener("pageshow", (event) => event.persisted && stored && restore());
addEventListener("beforeunload", (event) => game && !stored && event.preventDefault());

// The page may be hosted alone, so it links to the book only if the player came from there.
const book = byId("book").querySelector("a").href;
byId("book").hidden = !document.referrer.startsWith(book.replace(/classroom\/play\.html$/, ""));
listDesigns();
restore();
