// Steps through warps and requests. It draws each one as picture.py draws the first.
{
  /** @typedef {[name: string, start: number, itemBytes: number, rank: number, axes: number[][] | null]} Region */
  /** @typedef {{unit: string, width: number, verb: string, matrix: boolean, warps: Record<number, number[]>, tile: Region | null}} Access */
  /** @typedef {{lane: number, address: number, row: number}} Touch */
  const REGION = 2 ** 40;
  const at = { warp: data.warp, turn: 0 };

  /** @param {number} address @param {Region[]} regions */
  const element = (address, regions) => {
    const [name, start, , rank, axes] = regions[Math.floor(address / REGION)];
    let offset = (address % REGION) - start;
    if (!axes) return `byte ${offset} of ${name || "unnamed memory"}`;
    const index = Array(rank).fill(0);
    for (const [axis, step] of axes) [index[axis], offset] = [Math.floor(offset / step), offset % step];
    return `${name}[${index.join(", ")}]`;
  };

  /** @param {string} className @param {(Node | string)[]} children */
  const box = (className, ...children) => {
    const made = Object.assign(document.createElement("div"), className ? { className } : {});
    made.append(...children);
    return made;
  };

  /** @template T @param {T[]} items @param {(item: T) => number} key @returns {T[][]} */
  const grouped = (items, key) =>
    [...new Set(items.map(key))].sort((a, b) => a - b).map((k) => items.filter((item) => key(item) === k));

  class View {
    /** @type {Touch[]} */
    touches = [];
    /** The cell of each lane. @type {Map<number, HTMLElement>} */
    cells = new Map();

    /** @param {HTMLElement} section @param {{regions: Region[], accesses: Access[]}} given */
    constructor(section, { regions, accesses }) {
      this.section = section;
      this.regions = regions;
      this.accesses = accesses;
      this.picture = all(".picture", section)[0];
      this.select = section.querySelector("select");
    }

    get index() { return this.select?.selectedIndex ?? 0; }
    get access() { return this.accesses[this.index]; }
    get isGlobal() { return this.access.unit === "sector"; }

    /** The shape and the step of each request that the chosen warp makes. @returns {number[][]} */
    get run() { return data.runs[this.access.warps[at.warp]?.[1]] ?? []; }

    draw() {
      const { unit, warps } = this.access;
      for (const part of all("[data-access]", this.section)) part.hidden = part.dataset.access !== `${this.index}`;
      const [shape, step] = this.run[at.turn] ?? [];
      const [offsets, rows, actual, ideal] = data.shapes[shape] ?? [[], [], 0, 0];
      this.touches = /** @type {(number | null)[]} */ (offsets).flatMap((offset, lane) =>
        offset === null ? [] : [{ lane, address: warps[at.warp][0] + step + offset, row: rows[lane] }]);

      const verdict = all(".verdict", this.section)[0];
      verdict.className = `verdict ${actual > ideal ? "wasteful" : actual ? "ideal" : ""}`;
      all("b", verdict)[0].textContent = actual ? `${actual} ${unit}${actual > 1 ? "s" : ""}` : "No such request";
      all("span", verdict)[0].textContent =
        actual > ideal ? `where ${ideal} would do` : actual ? "which is the ideal" : `was traced in warp ${at.warp}`;

      this.cells.clear();
      this.picture.className = `picture ${unit}s`;
      this.picture.replaceChildren(this.part());
      this.tabulate();
    }

    /** All of the sectors, or all of the wavefronts. */
    part() {
      const size = this.isGlobal ? 32 : 128;
      const rows = grouped(this.touches, ({ row }) => row).map((row) => {
        const cells = grouped(row, ({ address }) => address);
        const name = this.isGlobal ? element(cells[0][0].address, this.regions) : row[0].row + 1;
        return box("row", make("span", name), box("", ...cells.map((cell) => this.cell(cell, size))));
      });
      const banks = ["bank", 0, 4, 8, 12, 16, 20, 24, 28];
      const ruler = this.isGlobal ? [] : [box("ruler", ...banks.map((text) => make("span", text)))];
      return Object.assign(box("part", ...ruler, ...rows), { ariaHidden: "true" });
    }

    /** @param {Touch[]} touches The lanes that give one address. @param {number} size */
    cell(touches, size) {
      const [{ lane, address }, other] = touches;
      const numbered = this.access.width > 2 || address % 4 === 0;
      const cell = make("i", numbered ? `${lane}${other ? "+" : ""}` : "");
      cell.setAttribute("style", `--at:${address % size};--size:${this.access.width}`);
      for (const touch of touches) this.cells.set(touch.lane, cell);
      return cell;
    }

    tabulate() {
      /** @param {(string | number)[]} texts @param {boolean} isHead */
      const tableRow = (texts, isHead) => {
        const row = document.createElement("tr");
        row.append(...texts.map((text, column) =>
          isHead || !column ? Object.assign(make("th", text), { scope: isHead ? "col" : "row" }) : make("td", text)));
        return row;
      };
      const { tile } = this.access;
      const head = this.isGlobal ? ["Lane", "Element", "Sector"] : ["Lane", tile ? "Element" : "Word", "Bank", "Wavefront"];
      all("thead", this.section)[0].replaceChildren(tableRow(head, true));
      all("tbody", this.section)[0].replaceChildren(...this.touches.map(({ lane, address, row }) => {
        const named = tile ? element(address, [tile]) : address >> 2;
        const place = this.isGlobal ? [element(address, this.regions)] : [named, (address >> 2) % 32];
        return tableRow([lane, ...place, row + 1], false);
      }));
    }

    /** What one lane does, in a few lines. @param {Touch} touch */
    describe({ lane, address, row }) {
      const { width, verb, matrix, unit, tile } = this.access;
      const same = this.touches.filter((other) => other.address === address).map((other) => other.lane);
      const shared = same.length > 1 ? [`Lanes ${ranges(same)} give this address.`] : [];
      const where = `${unit} ${row + 1} of ${Math.max(...this.touches.map((touch) => touch.row)) + 1}`;
      if (this.isGlobal) {
        const count = width / this.regions[Math.floor(address / REGION)][2];
        const what = `${count > 1 ? `${count} elements from ` : ""}${element(address, this.regions)}`;
        return [`Lane ${lane} ${verb} ${what}`, `${width} of the 32 bytes of ${where}.`, ...shared];
      }
      const words = Array.from({ length: Math.ceil(width / 4) }, (_, step) => (address >> 2) + step);
      const plural = words.length > 1 ? "s" : "";
      const does = matrix ? `names row ${lane % 8} of matrix ${lane >> 3}:` : verb;
      const what = `${width < 4 ? "part of " : ""}word${plural} ${ranges(words)}`;
      const banks = `Bank${plural} ${ranges(words.map((word) => word % 32))}, in ${where}.`;
      const within = tile ? `, ${width > tile[2] ? "from" : "which holds"} ${element(address, [tile])}` : "";
      return [`Lane ${lane} ${does} ${what}${within}`, banks, ...shared];
    }
  }

  const views = all("section").map((section, index) => new View(section, data.views[index]));

  /** A view and a lane. The same lane is marked in every view. @type {Choice<number[]>} */
  const choice = new Choice((item) => {
    for (const cell of all(".chosen")) cell.removeAttribute("class");
    const [index, lane] = item ?? [];
    views.forEach((view, number) => view.cells.get(lane)?.setAttribute("class", number === index ? "chosen cursor" : "chosen"));
    const touch = views[index]?.touches.find((each) => each.lane === lane);
    const [heading, ...lines] = touch ? views[index].describe(touch) : [];
    say(heading, ...lines);
  });

  /** Sets a stepper's slider, label and buttons. @param {string} id @param {number} value @param {number} last @param {string} text */
  const setStepper = (id, value, last, text) => {
    const [back, forward] = all(`#${id} button`);
    Object.assign(all(`#${id} input`)[0], { max: last, value, disabled: !last, ariaValueText: text });
    all(`#${id} span`)[0].textContent = text;
    back.ariaDisabled = `${value === 0}`;
    forward.ariaDisabled = `${value === last}`;
  };

  const draw = () => {
    const lastWarp = Math.max(...views.flatMap((view) => Object.keys(view.access.warps).map(Number)));
    at.warp = clamp(at.warp, 0, lastWarp);
    const turns = Math.max(1, ...views.map((view) => view.run.length));
    at.turn = clamp(at.turn, 0, turns - 1);
    setStepper("warp", at.warp, lastWarp, `Warp ${at.warp}`);
    setStepper("turn", at.turn, turns - 1, `Request ${at.turn + 1} of ${turns}`);
    for (const view of views) view.draw();
    const costs = views.map(({ section }) => `${all("h2", section)[0].textContent}: ${all(".verdict b", section)[0].textContent}`);
    all(".costs")[0].textContent = costs.join(" · ");
    choice.pin(choice.pinned);
  };

  for (const id of /** @type {const} */ (["warp", "turn"])) {
    const slider = /** @type {HTMLInputElement} */ (all(`#${id} input`)[0]);
    /** @param {number} value */
    const go = (value) => {
      at[id] = value;
      draw();
    };
    slider.addEventListener("input", () => go(slider.valueAsNumber));
    all(`#${id} button`).forEach((button, forward) => button.addEventListener("click", () => go(at[id] + (forward ? 1 : -1))));
  }
  views.forEach((view, index) => {
    view.select?.addEventListener("change", draw);
    explore(
      view.picture,
      choice,
      ({ target }) => {
        const found = [...view.cells].find(([, cell]) => cell === target);
        return found ? [index, found[0]] : null;
      },
      (item, dx, dy) => {
        const from = view.touches.findIndex(({ lane }) => lane === item?.[1]);
        const next = from < 0 ? 0 : clamp(from + dx + dy, 0, view.touches.length - 1);
        return [index, view.touches[next]?.lane ?? 0];
      },
    );
  });
  draw();
}
