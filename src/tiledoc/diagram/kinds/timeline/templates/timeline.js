// A choice is [track, span].
{
  const NARROWEST = 16;
  /** @typedef {(typeof tracks)[number][number]} Span */
  const traces = all(".traces")[0];
  const axis = all(".axis")[0];
  /** @param {HTMLElement} element @param {string} name */
  const property = (element, name) => Number(element.style.getPropertyValue(name));
  /** @type {{phases: string[], whole: number}} */
  const { phases, whole } = data;
  const tracks = all(".track")
    .filter((track) => track.children.length)
    .map((track) =>
      all("i", track).map((element) => ({
        element,
        track: track.dataset.name,
        name: (element.dataset.name = phases[Number(element.dataset.p)]),
        start: property(element, "--s"),
        cycles: property(element, "--span"),
      })),
    );
  let from = 0;
  let extent = whole;

  /** @param {number} width */
  function drawAxis(width) {
    const room = 7 * number(Math.round(from + extent)).length + 8;
    const least = Math.max(1, (extent * (room + 16)) / width);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((m) => m * power).find((size) => size >= least) ?? least;
    const ticks = [];
    for (let at = Math.ceil(from / step) * step; at <= from + extent * (1 - room / width); at += step) {
      const tick = make("i", number(at));
      tick.style.setProperty("--s", `${at}`);
      ticks.push(tick);
    }
    axis.replaceChildren(...ticks);
  }

  /** @param {number} start @param {number} size */
  function view(start, size) {
    extent = Math.round(clamp(size, Math.min(NARROWEST, whole), whole));
    from = Math.round(clamp(start, 0, whole - extent));
    const width = axis.clientWidth;
    if (!width) return;
    traces.style.cssText = `--from:${from};--extent:${extent}`;
    traces.classList.toggle("zoomed", extent < whole);
    drawAxis(width);
    placeAnswer();
    for (const span of tracks.flat()) {
      const shown = Math.min(span.start + span.cycles, from + extent) - Math.max(span.start, from);
      span.element.classList.toggle("named", (shown / extent) * width > 6.2 * span.name.length + 4);
    }
    all("#range")[0].textContent = `Cycles ${number(from)} to ${number(from + extent)}`;
    const spent = [from === 0, from + extent === whole, extent === whole, extent <= NARROWEST, extent === whole];
    all(".toolbar button").forEach((button, index) => button.setAttribute("aria-disabled", `${spent[index]}`));
  }

  /** @param {Span} span */
  const middle = (span) => span.start + span.cycles / 2;
  /** @param {number[]} item */
  const spanOf = (item) => tracks[item[0]][item[1]];

  /**
   * Keeps the time `anchor` where it is on the screen. By default that is the chosen span, or the centre.
   * @param {number} factor @param {number} [anchor]
   */
  function zoom(factor, anchor) {
    const chosen = choice.pinned && spanOf(choice.pinned);
    anchor ??= chosen ? clamp(middle(chosen), from, from + extent) : from + extent / 2;
    const size = clamp(extent * factor, Math.min(NARROWEST, whole), whole);
    view(anchor - ((anchor - from) * size) / extent, size);
  }

  /** @type {Choice<number[]>} */
  const choice = new Choice((item) => {
    traces.querySelector(".cursor")?.classList.remove("cursor");
    if (!item) return say();
    const { element, track, name, start, cycles } = spanOf(item);
    element.classList.add("cursor");
    const alike = tracks[item[0]].filter((span) => span.name === name);
    const count = `${alike.indexOf(spanOf(item)) + 1} of ${alike.length}`;
    say(`${name}: ${number(cycles)} cycles`, `${track}; from ${number(start)} to ${number(start + cycles)}; ${count}`);
  });

  /** @param {MouseEvent} event */
  function find({ target }) {
    const track = tracks.findIndex((spans) => spans.some((span) => span.element === target));
    return track < 0 ? null : [track, tracks[track].findIndex((span) => span.element === target)];
  }

  /** @param {number[] | null} item @param {number} dx @param {number} dy */
  function step(item, dx, dy) {
    const track = clamp(item ? item[0] + dy : 0, 0, tracks.length - 1);
    const spans = tracks[track];
    const time = item ? middle(spanOf(item)) : from;
    const level = Math.max(0, spans.findLastIndex((span) => span.start <= time));
    const index = item && !dy ? clamp(item[1] + dx, 0, spans.length - 1) : level;
    const { start, cycles } = spans[index];
    if (start + cycles <= from || start >= from + extent) view(middle(spans[index]) - extent / 2, extent);
    return [track, index];
  }

  /** @type {{clientX: number, from: number, moved: boolean} | null} */
  let drag = null;
  traces.addEventListener("pointerdown", ({ clientX }) => (drag = { clientX, from, moved: false }));
  traces.addEventListener("pointermove", ({ clientX, buttons }) => {
    if (!drag || !buttons || (!drag.moved && Math.abs(clientX - drag.clientX) < 4)) return;
    drag.moved = true;
    view(drag.from - ((clientX - drag.clientX) / axis.clientWidth) * extent, extent);
  });
  // The click that ends a drag chooses nothing.
  traces.addEventListener("click", (event) => drag?.moved && event.stopImmediatePropagation());
  explore(traces, choice, find, step);

  traces.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { x, width } = axis.getBoundingClientRect();
    zoom(2 ** clamp(event.deltaY / 100, -1, 1), from + clamp((event.clientX - x) / width, 0, 1) * extent);
  }, { passive: false });
  traces.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    const factor = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity }[key];
    if (factor && !ctrlKey && !metaKey) zoom(factor);
  });
  for (const button of all(".toolbar button")) {
    const { pan, zoom: factor } = button.dataset;
    button.addEventListener("click", () => (pan ? view(from + (Number(pan) * extent) / 2, extent) : zoom(Number(factor))));
  }
  view(from, extent);
  new ResizeObserver(() => view(from, extent)).observe(axis);
}
