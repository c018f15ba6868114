// A choice is the number of a cell in the current view.
{
  const BANKS = 32, WORD = 4, CHUNK = 16, COLOURS = 8;
  /** @typedef {{word: number, elements: number[]}} Cell */
  /** @type {number[]} */
  const [rows, columns] = data.shape;
  const memory = all(".memory")[0];
  const grid = all(".words")[0];
  /** @type {Record<string, number>} */
  const state = { layout: 0, access: 0, view: 0 };
  /** @type {Cell[]} */
  let cells = [];
  let across = BANKS;
  /** @type {Map<number, {readers: number[], clash: number}>} */
  let reads = new Map();

  /** Each word that holds part of the tile, with its elements, in the tile's own order. @param {number[]} offsets */
  function tileWords(offsets) {
    /** @type {Map<number, number[]>} */
    const words = new Map();
    offsets.forEach((offset, element) => {
      for (let word = Math.floor(offset / WORD); word * WORD < offset + data.size; word++) {
        words.set(word, [...(words.get(word) ?? []), element]);
      }
    });
    return words;
  }

  /**
   * The cells of the tile view: a word each, or an element each where a word mixes rows.
   * @param {number[]} offsets @param {Map<number, number[]>} words
   */
  function tileCells(offsets, words) {
    const whole = [...words.values()].every((list) => list[list.length - 1] - list[0] === list.length - 1);
    if (whole && words.size * WORD === offsets.length * data.size && words.size % rows === 0) {
      return [...words].map(([word, elements]) => ({ word, elements }));
    }
    return offsets.map((offset, element) => ({ word: Math.floor(offset / WORD), elements: [element] }));
  }

  /** @param {number[]} offsets */
  function drawCells(offsets) {
    const words = tileWords(offsets);
    /** @type {(_: unknown, word: number) => Cell} */
    const inMemory = (_, word) => ({ word, elements: words.get(word) ?? [] });
    cells = state.view ? tileCells(offsets, words) : Array.from({ length: data.lines * BANKS }, inMemory);
    across = state.view ? cells.length / rows : BANKS;
    const drawn = cells.map(({ word, elements: [first] }) => {
      if (first === undefined) return make("i", "");
      const cell = make("i", state.view ? word % BANKS : Math.floor(first / columns));
      // In the tile view, the colour is that of the 16 bytes of banks in which the word lands.
      const byte = state.view ? word * WORD : (first % columns) * data.size;
      cell.classList.add(`k${Math.floor(byte / CHUNK) % COLOURS}`);
      if (reads.has(word)) cell.classList.add(reads.get(word)?.clash ? "clash" : "read");
      return cell;
    });
    grid.replaceChildren(...drawn);
    const span = Math.ceil(across / 8);
    const ticks = Array.from({ length: Math.floor(across / span) }, (_, tick) =>
      make("i", state.view ? cells[tick * span].elements[0] : tick * span),
    );
    all(".ruler")[0].replaceChildren(...ticks);
    memory.style.cssText = `--columns:${across};--span:${span}`;
    memory.classList.toggle("dense", across > 36);
  }

  function draw() {
    const layout = data.layouts[state.layout];
    /** @type {{words: [number, number[], number][], load: number[], lanes: number[]}} */
    const { words, load, lanes } = layout.cases[state.access];
    reads = new Map(words.map(([word, readers, clash]) => [word, { readers, clash }]));
    drawCells(unpack(layout.offsets));
    all(".load i").forEach((bar, bank) => {
      bar.style.setProperty("--n", `${load[bank]}`);
      bar.className = load[bank] > 1 ? "clash" : "";
      bar.textContent = `${load[bank] || ""}`;
    });
    all("#lanes")[0].textContent = lanes.join("–");
    const current = state.layout * layout.cases.length + state.access;
    all(".verdict").forEach((verdict, index) => (verdict.hidden = index !== current));
    all(".rule").forEach((rule, index) => rule.classList.toggle("current", index === state.layout));
    all(".cases td").forEach((cell, index) => cell.classList.toggle("current", index === current));
    for (const part of all("[data-view]")) part.hidden = (part.dataset.view === "tile") !== !!state.view;
  }

  /** @type {Choice<number>} */
  const choice = new Choice((index) => {
    grid.querySelector(".cursor")?.classList.remove("cursor");
    if (index === null) return say();
    grid.children[index].classList.add("cursor");
    const { word, elements } = cells[index];
    const place = `bank ${word % BANKS}, byte ${word * WORD}`;
    if (!elements.length) return say(`Unused: ${place}`);
    const row = ranges(elements.map((element) => Math.floor(element / columns)));
    const column = ranges(elements.map((element) => element % columns));
    const { readers, clash } = reads.get(word) ?? {};
    const read = readers
      ? `Read by lane${readers.length > 1 ? "s" : ""} ${ranges(readers)}, ${clash ? "in" : "with no"} conflict.`
      : "Not read by this access.";
    say(`Row ${row}, column ${column}: ${place}`, read);
  });

  /** @param {MouseEvent} event */
  function find({ target }) {
    const index = [...grid.children].findIndex((cell) => cell === target);
    return index < 0 ? null : index;
  }

  explore(memory, choice, find, (index, dx, dy) => {
    if (index === null) return 0;
    const row = clamp(Math.floor(index / across) + dy, 0, cells.length / across - 1);
    return row * across + clamp((index % across) + dx, 0, across - 1);
  });

  for (const name of Object.keys(state)) {
    onSwitch(all(`#${name}`)[0], (index) => {
      // The chosen element stays chosen, wherever it now lands.
      const [element] = cells[choice.pinned ?? -1]?.elements ?? [];
      state[name] = index;
      draw();
      const found = cells.findIndex(({ elements }) => elements.includes(element));
      choice.pin(found < 0 ? null : found);
    });
  }
  all(".cases td").forEach((cell, index) => {
    const accesses = all("#access button");
    cell.addEventListener("click", () => {
      all("#layout button")[Math.floor(index / accesses.length)].click();
      accesses[index % accesses.length].click();
    });
  });
  draw();
}
