// Small aids to reading. Every page is whole without them.
(() => {
  const LONG_TABLE = 20; // rows
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));

  /** Put a table or a wide figure in a box that says when it scrolls, and takes the keyboard. */
  function letScroll(content) {
    const wrapped = content.matches("table") && content.parentElement.children.length === 1;
    const box = wrapped ? content.parentElement : document.createElement("div");
    if (!wrapped) {
      content.replaceWith(box);
      box.append(content);
    }
    box.classList.add("scroller");
    box.classList.toggle("long", content.rows?.length > LONG_TABLE);
    const hint = Object.assign(document.createElement("div"), { className: "scroll-hint" });
    hint.textContent = "Scroll sideways for more →";
    box.before(hint);
    const observer = new ResizeObserver(() => {
      const sideways = box.scrollWidth > box.clientWidth + 1;
      hint.hidden = !sideways;
      box.classList.toggle("sideways", sideways);
      if (content.rows) pinSecondLabel(content, box);
      box.tabIndex = sideways || box.scrollHeight > box.clientHeight + 1 ? 0 : -1;
    });
    [box, content].forEach((element) => observer.observe(element));
  }

  /** Where the first column repeats itself, it takes two columns to name a row. */
  function pinSecondLabel(table, box) {
    const [first, second] = [...table.rows[0].cells].map((cell) => cell.offsetWidth);
    const names = new Set([...table.rows].map((row) => row.cells[0].textContent));
    box.style.setProperty("--first-column", `${first}px`);
    box.classList.toggle("two-labels", names.size < table.rows.length && first + second < 0.65 * box.clientWidth);
  }

  /** On a phone, a row with a verdict becomes a card, whose cells need their headings. */
  function labelCells(table) {
    const headings = all("thead th", table).map((cell) => cell.textContent);
    if (!headings.some((text) => ["Verdict", "Outcome", "As claimed"].includes(text))) return;
    table.classList.add("cards");
    for (const cell of all("td", table)) cell.dataset.label = headings[cell.cellIndex];
  }

  function addNumberFilter(place) {
    const rows = all("tr[data-verdict]");
    const selects = ["Paper", "Section", "Verdict"].map((title) => {
      const select = add(add(place, "label", { textContent: title }), "select", { name: title.toLowerCase() });
      add(select, "option", { value: "", textContent: "All" });
      for (const value of new Set(rows.map((row) => row.dataset[select.name]))) {
        add(select, "option", { value, textContent: value });
      }
      return select;
    });
    const count = add(place, "p", { role: "status" });
    place.onchange = () => {
      const set = selects.filter((select) => select.value);
      for (const row of rows) row.hidden = set.some(({ name, value }) => row.dataset[name] !== value);
      for (const group of new Set(rows.map((row) => row.closest("details")))) {
        group.hidden = !group.querySelector("tr[data-verdict]:not([hidden])");
        group.open = set.length > 0;
      }
      count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} numbers`;
    };
  }

  /** A link may lead into something that is folded. */
  function unfoldTarget() {
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    if (!target?.closest("details")) return;
    for (let at = target; at; at = at.parentElement) if (at.matches("details")) at.open = true;
    target.scrollIntoView({ block: "center", behavior: "instant" });
  }

  addEventListener("DOMContentLoaded", () => {
    all("article table").forEach(labelCells);
    all("article table, article .cell_output img").forEach((each) => letScroll(each.closest("a") ?? each));
    for (const image of all("article .cell_output img")) {
      image.classList.toggle("panels", parseInt(image.style.width) > 600);
    }
    all("#number-filter").forEach(addNumberFilter);
  });
  addEventListener("load", unfoldTarget);
  addEventListener("hashchange", unfoldTarget);
})();
