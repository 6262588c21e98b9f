// What would keep someone from reading a page: by its width, by its colours, or without a mouse.
window.inspect = () => {
  const faults = [];
  const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const fault = (what, element) => faults.push([what, element.textContent.trim().slice(0, 70) || element.alt]);
  const right = (element) => element.getBoundingClientRect().right;
  const scrolls = (box) => box.scrollWidth > box.clientWidth + 1;
  const saysSo = (box) => box.previousElementSibling.checkVisibility() && box.tabIndex === 0;

  for (const maths of all("article .math")) {
    const svg = maths.querySelector("svg");
    if (!svg) continue;
    svg.style.maxWidth = "none";
    const room = maths.closest("p, li, td, section").clientWidth;
    const size = room / svg.getBoundingClientRect().width;
    svg.style.maxWidth = "";
    if (size < 0.8 || (maths.matches("div") && scrolls(maths))) fault("equation does not fit", maths);
  }
  for (const table of all("article table")) {
    const box = table.closest(".scroller");
    if (right(box) > innerWidth) fault("table is cut off", table);
    if (scrolls(box) && !(saysSo(box) && getComputedStyle(table.rows[1].cells[0]).position === "sticky")) {
      fault("table scrolls unannounced, or loses its labels", table);
    }
    if (scrolls(box) && table.rows[1].cells[0].offsetWidth > 0.6 * box.clientWidth) fault("labels hide the table", table);
    for (const badge of table.querySelectorAll("span[style*=background]")) {
      if (right(badge) > right(box) + 1) fault("verdict is out of sight", badge.closest("tr"));
    }
  }
  for (const image of all("article .cell_output img")) {
    const [box, width] = [image.closest(".scroller"), parseInt(image.style.width)];
    if (image.clientWidth / width < (width > 600 ? 0.74 : 0.6)) fault("figure is too small", image);
    if (scrolls(box) && !saysSo(box)) fault("figure scrolls unannounced", image);
  }
  for (const control of all("article :is(a[href], summary, select, input)")) {
    if (control.tabIndex < 0) fault("out of the keyboard's reach", control);
  }

  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const luminance = (colour) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, n) => {
      const x = colour[n] / 255;
      return sum + weight * (x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4);
    }, 0);
  const ground = (element) => {
    const colour = channels(getComputedStyle(element).backgroundColor);
    return (colour[3] ?? 1) > 0.5 ? colour : element.parentElement ? ground(element.parentElement) : [255, 255, 255];
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const texts = all("article :not(svg *, mjx-container *, .headerlink)").filter(hasText);
  const still = document.head.appendChild(document.createElement("style"));
  still.textContent = "* { transition: none !important }";
  for (const theme of ["dark", "light"]) {
    document.documentElement.dataset.theme = theme;
    const seen = new Set();
    for (const element of texts) {
      const ink = getComputedStyle(element).color;
      const [dark, light] = [channels(ink), ground(element)].map(luminance).sort((a, b) => a - b);
      if ((light + 0.05) / (dark + 0.05) < 4.5 && !seen.has(ink)) {
        seen.add(ink);
        fault(`${theme} contrast of ${ink} on ${ground(element)} in ${element.className}`, element);
      }
    }
  }
  return { faults };
};
