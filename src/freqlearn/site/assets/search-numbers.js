// DATA.rows has each printed number: its id, its digits, what it is, and where it is printed.
const digits = (text) => text.trim().replace(/^[-−–]/, "").replace(/[,%]/g, "").replace(/^0(?=\.)/, "");

addEventListener("DOMContentLoaded", () => {
  const query = new URLSearchParams(location.search).get("q") ?? "";
  const negative = /^\s*[-−–]/.test(query);
  const found = DATA.rows.filter(
    ([, printed]) => digits(printed) === digits(query) && (!negative || printed.startsWith("-")),
  );
  if (!found.length) return;
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  const results = document.getElementById("search-results");
  const section = Object.assign(document.createElement("section"), { id: "printed-numbers" });
  results.before(section);
  add(section, "h2", { textContent: "Printed numbers" });
  const list = add(section, "ul");
  for (const [id, printed, label, place] of found) {
    const item = add(list, "li");
    add(item, "a", { href: `book/scorecard.html#${id}`, textContent: `${printed}: ${label}` });
    item.append(` (${place})`);
  }
});
