// What the measured figures share: their data, and choosing by pointer or by keyboard.
const data = JSON.parse(document.getElementById("data").textContent);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const number = (value) => value.toLocaleString("en-US");

/** The values of a grid that geometry.pack wrote, in row-major order. */
const unpack = ({ patterns, rows }) =>
  rows.flatMap(([start, pattern]) => patterns[pattern].map((value) => start + value));

/** Whole numbers as "0–3, 8, 9". */
function ranges(values) {
  const runs = [];
  for (const value of [...new Set(values)].sort((a, b) => a - b)) {
    if (runs.at(-1)?.[1] === value - 1) runs.at(-1)[1] = value;
    else runs.push([value, value]);
  }
  const parts = runs.map(([a, b]) => (a === b ? `${a}` : `${a}${b === a + 1 ? ", " : "–"}${b}`));
  if (parts.length > 5) parts.splice(3, parts.length - 4, "…");
  return parts.join(", ");
}

function make(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

const readout = document.getElementById("readout");
const hint = readout.textContent;

/** Writes the readout. With no heading, it shows the hint again. */
function say(heading, ...lines) {
  const parts = heading ? [make("b", heading), ...lines.map((line) => make("span", line))] : [hint];
  readout.replaceChildren(...parts);
}

/** What is under the pointer, or else what was last clicked or reached by keyboard. */
class Choice {
  pinned = null;
  #shown = "null";

  constructor(show) {
    this.show = show;
    addEventListener("keydown", ({ key }) => key === "Escape" && this.pin(null));
  }

  preview(item) {
    const shown = JSON.stringify(item ?? this.pinned);
    if (shown !== this.#shown) this.show(item ?? this.pinned);
    this.#shown = shown;
  }

  pin(item) {
    this.pinned = item;
    this.#shown = "";
    this.preview(null);
  }

  toggle(item) {
    this.pin(JSON.stringify(item) === JSON.stringify(this.pinned) ? null : item);
  }
}

const MOVES = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  Home: [-Infinity, 0], End: [Infinity, 0], PageUp: [0, -16], PageDown: [0, 16],
};

/** Calls `move(dx, dy)` for each arrow or paging key pressed in `element`. */
function onMove(element, move) {
  element.addEventListener("keydown", (event) => {
    if (!MOVES[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(...MOVES[event.key]);
  });
}

/**
 * Makes `element` one tab stop whose items can be pointed at, clicked, or reached with the arrows.
 * `find(event)` is the item under the pointer; `step(item, dx, dy)` is a neighbour, or the first.
 */
function explore(element, choice, find, step) {
  element.tabIndex = 0;
  element.addEventListener("pointermove", (event) => choice.preview(find(event)));
  element.addEventListener("pointerleave", () => choice.preview(null));
  element.addEventListener("click", (event) => choice.toggle(find(event)));
  element.addEventListener("focus", () => {
    if (element.matches(":focus-visible")) choice.pin(step(choice.pinned, 0, 0));
  });
  onMove(element, (dx, dy) => choice.pin(step(choice.pinned, dx, dy)));
}

/** A group of buttons of which one is pressed. Calls `choose(index)` when another is. */
function onSwitch(group, choose) {
  const buttons = all("button", group);
  buttons.forEach((button, index) => {
    button.addEventListener("click", () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      choose(index);
    });
  });
  onMove(group, (dx, dy) => {
    const from = buttons.indexOf(document.activeElement);
    const next = buttons[clamp(from + dx + dy, 0, buttons.length - 1)];
    next.focus();
    next.click();
  });
}
