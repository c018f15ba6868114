// What the measured figures share: their data, choosing by pointer or by keyboard, and the answer.
// These names are global. Each kind's script follows this one, inside a block of its own.

/** @param {string} selector @param {ParentNode} within */
const all = (selector, within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
const data = JSON.parse(all("#data")[0].textContent ?? "");
/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
/** @param {number} value */
const number = (value) => value.toLocaleString("en-US");

/** @typedef {{patterns: number[][], rows: [number, number][]}} Packed */
/** The values of a grid that sizing.pack wrote, in row-major order. @param {Packed} grid */
const unpack = ({ patterns, rows }) =>
  rows.flatMap(([start, pattern]) => patterns[pattern].map((value) => start + value));

/** Writes whole numbers as "0–3, 8, 9". @param {number[]} values */
function ranges(values) {
  /** @type {number[][]} */
  const runs = [];
  for (const value of [...new Set(values)].sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last?.[1] === value - 1) last[1] = value;
    else runs.push([value, value]);
  }
  const parts = runs.map(([a, b]) => (a === b ? `${a}` : `${a}${b === a + 1 ? ", " : "–"}${b}`));
  if (parts.length > 5) parts.splice(3, parts.length - 4, "…");
  return parts.join(", ");
}

/** @param {string} tag @param {string | number} text */
function make(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: `${text}` });
}

const readout = all("#readout")[0];
/** The element in which the reader made the choice that is shown. @type {HTMLElement | undefined} */
let chosenIn;
/** The part of the figure that is on the screen. A frame is as tall as its figure, so it must ask. */
let onScreen = { top: 0, bottom: Infinity };
const screenWatcher = new IntersectionObserver(([{ intersectionRect }]) => {
  screenWatcher.disconnect();
  if (intersectionRect.height) onScreen = intersectionRect;
  placeAnswer();
});

/** The mark of what is chosen: within the element that was used, if that has one. */
const chosenMark = () => all(".cursor", chosenIn)[0] ?? (chosenIn?.matches(".picker") ? null : all(".cursor")[0]);

/** Floats the answer below what was chosen or, if the screen ends there, above it. */
function placeAnswer() {
  readout.className = "";
  readout.removeAttribute("style");
  const mark = chosenMark();
  const anchor = mark ?? chosenIn;
  if (!readout.firstChild || !anchor) return;
  // The answer to a picker has its own place beside it, which does while it can be seen.
  const resting = readout.getBoundingClientRect();
  if (!mark && resting.top >= onScreen.top && resting.bottom <= onScreen.bottom) return;

  readout.className = "floating";
  const [figure, beside, { width, height }] = [all("main")[0], anchor, readout].map((element) =>
    element.getBoundingClientRect());
  const [below, above] = [beside.bottom + 12, beside.top - 12 - height];
  const fitsBelow = below + height <= Math.min(onScreen.bottom, figure.bottom);
  const left = (beside.left + beside.right - width) / 2 - figure.left;
  readout.style.left = `${clamp(left, 4, figure.width - width - 6)}px`;
  readout.style.top = `${(fitsBelow || above < onScreen.top ? below : above) - figure.top}px`;
}

/** Writes the answer. With no heading, it takes it away. @param {string} [heading] @param {string[]} lines */
function say(heading, ...lines) {
  const parts = heading ? [make("b", heading), ...lines.map((line) => make("span", line))] : [];
  readout.replaceChildren(...parts);
  placeAnswer();
  if (heading) screenWatcher.observe(all("main")[0]);
}
say();
addEventListener("resize", placeAnswer);

/**
 * What is under the pointer, or else what was last clicked or reached by keyboard.
 * @template T
 */
class Choice {
  /** @type {T | null} */
  pinned = null;
  /** @type {HTMLElement | undefined} */
  #pinnedIn;
  #shown = "null";

  /** @param {(item: T | null) => void} show */
  constructor(show) {
    this.show = show;
    addEventListener("keydown", ({ key }) => key === "Escape" && this.pin(null));
  }

  /** @param {T | null} item @param {HTMLElement} [within] Where the reader points at it. */
  preview(item, within) {
    const shown = JSON.stringify(item ?? this.pinned);
    chosenIn = item === null ? this.#pinnedIn : within;
    if (shown !== this.#shown) this.show(item ?? this.pinned);
    this.#shown = shown;
  }

  /** @param {T | null} item @param {HTMLElement} [within] */
  pin(item, within = this.#pinnedIn) {
    this.pinned = item;
    this.#pinnedIn = within;
    this.#shown = "";
    this.preview(null);
  }

  /** @param {T | null} item @param {HTMLElement} [within] */
  toggle(item, within) {
    this.pin(JSON.stringify(item) === JSON.stringify(this.pinned) ? null : item, within);
  }
}

/** @type {Record<string, [number, number]>} */
const MOVES = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  Home: [-Infinity, 0], End: [Infinity, 0], PageUp: [0, -16], PageDown: [0, 16],
};

/**
 * Calls `move` for each arrow or paging key that is pressed in `element`.
 * @param {HTMLElement} element @param {(dx: number, dy: number) => void} move
 */
function onMove(element, move) {
  element.addEventListener("keydown", (event) => {
    if (!MOVES[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(...MOVES[event.key]);
  });
}

/**
 * Makes `element` one tab stop whose items can be pointed at, clicked, or reached with the arrows.
 * @template T
 * @param {HTMLElement} element @param {Choice<T>} choice
 * @param {(event: MouseEvent) => T | null} find Gives the item under the pointer.
 * @param {(item: T | null, dx: number, dy: number) => T} step Gives a neighbour, or the first item.
 */
function explore(element, choice, find, step) {
  element.tabIndex = 0;
  element.addEventListener("pointermove", (event) => choice.preview(find(event), element));
  element.addEventListener("pointerleave", () => choice.preview(null));
  element.addEventListener("click", (event) => choice.toggle(find(event), element));
  // Tab only passes through, and leaves a choice that was made elsewhere as it is.
  element.addEventListener("focus", () => {
    if (choice.pinned === null && element.matches(":focus-visible")) choice.pin(step(null, 0, 0), element);
  });
  onMove(element, (dx, dy) => {
    choice.pin(step(choice.pinned, dx, dy), element);
    chosenMark()?.scrollIntoView({ block: "nearest" });
  });
}

/**
 * Runs a group of buttons of which one is pressed. It calls `choose` when another is.
 * @param {HTMLElement} group @param {(index: number) => void} choose
 */
function onSwitch(group, choose) {
  const buttons = all("button", group);
  buttons.forEach((button, index) => {
    button.addEventListener("click", () => {
      for (const other of buttons) other.setAttribute("aria-pressed", `${other === button}`);
      choose(index);
    });
  });
  onMove(group, (dx, dy) => {
    const from = buttons.findIndex((button) => button === document.activeElement);
    const next = buttons[clamp(from + dx + dy, 0, buttons.length - 1)];
    next.focus();
    next.click();
  });
}
