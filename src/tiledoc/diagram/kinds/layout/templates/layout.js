// A choice is an element, {tile, index}, or some owners, {owners: {lane: 5}}.
{
  /** @typedef {Record<string, number>} Owners */
  /** @typedef {{tile: number, index: number, owners?: undefined} | {tile?: undefined, owners: Owners}} Item */
  /** @typedef {(typeof tiles)[number]} Tile */
  /**
   * @type {{name: string, axes: string[], shape: number[], label: string, colour: string,
   *   owner: string[], fragment: string, packed: number, paints: string, values: [string, Packed][],
   *   copies: Record<string, number>}[]}
   */
  const given = data.tiles;
  const figure = all(".tiles")[0];
  const pickers = all(".picker").map((element) => ({
    element,
    name: element.dataset.name ?? "",
    buttons: [...element.querySelectorAll("button")],
    list: element.querySelector("select"),
  }));
  const tiles = given.map((tile, place) => {
    const element = all(".tile")[place];
    const values = new Map(tile.values.map(([name, grid]) => [name, unpack(grid)]));
    const colours = [...new Set(values.get(tile.colour))].sort((a, b) => a - b);
    const table = /** @type {HTMLTableElement} */ (all("table", element)[0]);
    return {
      ...tile,
      element,
      table,
      values,
      columns: tile.shape[1],
      size: tile.shape[0] * tile.shape[1],
      map: all(".map", element).at(0),
      paints: new Map(colours.map((value, rank) => [value, tile.paints.slice(2 * rank, 2 * rank + 2)])),
      // The part of the tile that its table shows.
      window: { top: 0, left: 0, rows: table.rows.length - 1, columns: table.rows[0].cells.length - 1 },
    };
  });

  /** @param {Tile} tile @param {number} index */
  const position = (tile, index) => [Math.floor(index / tile.columns), index % tile.columns];
  /** @param {string} name @param {number[]} values */
  const plural = (name, values) => `${name}${new Set(values).size > 1 ? "s" : ""} ${ranges(values)}`;
  /** A value that the tile lacks is 0. @param {Tile} tile @param {string} name @param {number} index */
  const valueAt = (tile, name, index) => tile.values.get(name)?.[index] ?? 0;
  /** @param {Tile} tile @param {string} name @param {number[]} indices */
  const valuesAt = (tile, name, indices) => indices.map((index) => valueAt(tile, name, index));
  /** @param {Tile} tile @param {number[]} indices */
  const ownersAt = (tile, indices) =>
    tile.owner.map((name) => plural(name, valuesAt(tile, name, indices))).join("; ");

  /** @param {Tile} tile @param {(index: number) => boolean} test */
  function where(tile, test) {
    const found = [];
    for (let index = 0; index < tile.size; index++) if (test(index)) found.push(index);
    return found;
  }

  /** @param {Tile} tile @param {Owners} owners */
  function ownedBy(tile, owners) {
    const wanted = Object.entries(owners).map(([name, value]) => ({ values: tile.values.get(name), value }));
    return where(tile, (index) => wanted.every(({ values, value }) => values?.[index] === value));
  }

  /** @param {Tile} tile @param {number[]} indices */
  function extent(tile, indices) {
    const places = indices.map((index) => position(tile, index));
    return tile.axes.map((axis, i) => `${axis} ${ranges(places.map((place) => place[i]))}`);
  }

  /**
   * The row or column of `tile` that an element of the product sums over.
   * @param {Tile} tile @param {Tile} product @param {number} index
   */
  function feeding(tile, product, index) {
    const axis = tile.axes.findIndex((name) => product.axes.includes(name));
    const wanted = position(product, index)[product.axes.indexOf(tile.axes[axis])];
    return { axis, indices: where(tile, (other) => position(tile, other)[axis] === wanted) };
  }

  /** @param {Tile} tile @param {number} index */
  function moveWindow(tile, index) {
    const { window, shape } = tile;
    const [row, column] = position(tile, index);
    /** @type {(at: number, start: number, size: number, limit: number) => number} */
    const page = (at, start, size, limit) =>
      at >= start && at < start + size ? start : Math.min(at - (at % size), limit - size);
    window.top = page(row, window.top, window.rows, shape[0]);
    window.left = page(column, window.left, window.columns, shape[1]);
  }

  /**
   * Path data that covers these elements, with one stroke for each run of them within a row.
   * @param {Tile} tile @param {number[]} indices
   */
  function strokes(tile, indices) {
    let path = "";
    for (let i = 0, length = 0; i < indices.length; i += length) {
      const [row, column] = position(tile, indices[i]);
      for (length = 1; indices[i + length] === indices[i] + length; length++) {
        if (column + length === tile.columns) break;
      }
      path += `M${column} ${row + 0.5}h${length}`;
    }
    return path;
  }

  /** @param {HTMLElement} cell @param {number} value */
  function write(cell, value) {
    if (cell.textContent !== `${value}`) cell.textContent = `${value}`;
  }

  /**
   * `lit` elements are filled, `kin` are outlined, and `cursor` is the one chosen.
   * @param {Tile} tile @param {{lit?: number[], kin?: number[], cursor?: number}} marked
   */
  function paint(tile, { lit = [], kin = [], cursor = -1 }) {
    const { top, left } = tile.window;
    const [head, ...rows] = tile.table.rows;
    const marks = { lit: new Set(lit), kin: new Set(kin) };
    all("th", head).forEach((cell, column) => write(cell, left + column));
    rows.forEach((line, row) => {
      write(line.cells[0], top + row);
      all("td", line).forEach((cell, column) => {
        const index = (top + row) * tile.columns + left + column;
        write(cell, valueAt(tile, tile.label, index));
        if (tile.map) cell.className = tile.paints.get(valueAt(tile, tile.colour, index)) ?? "";
        cell.classList.toggle("lit", marks.lit.has(index));
        cell.classList.toggle("kin", marks.kin.has(index) && !marks.lit.has(index));
        cell.classList.toggle("cursor", index === cursor);
      });
    });
    all(".label", tile.element)[0].textContent = tile.label;
    if (!tile.map) return;
    all(".marks", tile.map)[0].setAttribute("d", strokes(tile, kin.length ? kin : lit));
    all("rect", tile.map)[0].setAttribute("transform", `translate(${left} ${top})`);
  }

  /** @param {string} className @param {Tile} tile @param {number[]} indices */
  function markPickers(className, tile, indices) {
    for (const { name, buttons } of pickers) {
      const values = new Set(tile.values.has(name) ? valuesAt(tile, name, indices) : []);
      for (const button of buttons) {
        if (values.has(Number(button.value))) button.classList.add(className);
      }
    }
  }

  /** The PTX ISA numbers the elements that a lane holds. @param {Tile} tile @param {number} index */
  function fragmentName(tile, index) {
    const within = valueAt(tile, tile.packed === 4 ? "byte" : "half", index);
    return `${tile.fragment}${tile.packed * valueAt(tile, "reg", index) + within}`;
  }

  /** The numbers that differ from the lowest only in these bits. @param {number} lowest @param {number} bits */
  const withCopies = (lowest, bits) =>
    Array.from({ length: bits + 1 }, (_, each) => each).filter((each) => !(each & ~bits)).map((each) => lowest + each);

  /** @param {Tile} tile @param {number} index */
  function showElement(tile, index) {
    const owners = Object.fromEntries(tile.owner.map((name) => [name, valueAt(tile, name, index)]));
    const kin = ownedBy(tile, owners);
    const product = data.product && tile === tiles[2];
    const lines = product ? [] : [`The same owner holds ${number(kin.length - 1)} more, outlined.`];
    moveWindow(tile, index);
    markPickers("lit", tile, [index]);
    tiles.forEach((other, place) => {
      if (other === tile) return paint(tile, { lit: [index], kin, cursor: index });
      if (!product) return paint(other, { kin: ownedBy(other, owners) });
      const { axis, indices } = feeding(other, tile, index);
      if (other.map) moveWindow(other, indices[0]);
      paint(other, { lit: indices });
      markPickers(`feeds-${"ab"[place]}`, other, indices);
      const slice = position(other, indices[0]).map((at, i) => (i === axis ? at : ":"));
      lines.push(`${other.name}[${slice.join(", ")}] comes from ${ownersAt(other, indices)}`);
    });
    const held = [...tile.values].map(([name, values]) => plural(name, withCopies(values[index], tile.copies[name] ?? 0)));
    const element = `${tile.name}[${position(tile, index).join(", ")}]`;
    const known = tile.fragment && ` (${fragmentName(tile, index)})`;
    say(`${element}: ${held.join(", ")}${known}`, ...(product || kin.length > 1 ? lines : []));
  }

  /** @param {Owners} owners */
  function showOwners(owners) {
    const lines = [];
    for (const tile of tiles) {
      const lit = ownedBy(tile, owners);
      const { top, left, rows, columns } = tile.window;
      /** @param {number} index */
      const visible = (index) => {
        const [row, column] = position(tile, index);
        return row >= top && row < top + rows && column >= left && column < left + columns;
      };
      if (lit.length && !lit.some(visible)) moveWindow(tile, lit[0]);
      paint(tile, { lit });
      const count = `${number(lit.length)} element${lit.length === 1 ? "" : "s"}`;
      const places = lit.length ? `: ${extent(tile, lit).join("; ")}` : "";
      lines.push(`${count}${tile.name && ` of ${tile.name}`}${places}`);
    }
    say(Object.entries(owners).map((pair) => pair.join(" ")).join(", "), ...lines);
  }

  /** @type {Choice<Item>} */
  const choice = new Choice((item) => {
    figure.classList.toggle("chosen", Boolean(item));
    for (const { name, buttons, list } of pickers) {
      const [shown, pinned] = [item?.owners?.[name], choice.pinned?.owners?.[name]];
      if (list) list.value = `${pinned ?? ""}`;
      for (const button of buttons) {
        button.className = Number(button.value) === shown ? "lit" : "";
        button.setAttribute("aria-pressed", `${Number(button.value) === pinned}`);
      }
    }
    if (item?.owners) showOwners(item.owners);
    else if (item) showElement(tiles[item.tile], item.index);
    else {
      for (const tile of tiles) paint(tile, {});
      say();
    }
  });

  tiles.forEach((tile, place) => {
    /** @param {number} row @param {number} column */
    const at = (row, column) => ({
      tile: place,
      index: clamp(row, 0, tile.shape[0] - 1) * tile.columns + clamp(column, 0, tile.columns - 1),
    });
    /** @type {(item: Item | null, dx: number, dy: number) => Item} */
    const step = (item, dx, dy) => {
      if (!item || item.owners || item.tile !== place) return at(tile.window.top, tile.window.left);
      const [row, column] = position(tile, item.index);
      return at(row + dy, column + dx);
    };
    /** @param {MouseEvent} event */
    const inTable = ({ target }) => {
      const { top, left, columns } = tile.window;
      const index = all("tbody td", tile.table).findIndex((cell) => cell === target);
      return index < 0 ? null : at(top + Math.floor(index / columns), left + (index % columns));
    };
    explore(tile.table, choice, inTable, step);

    const map = tile.map;
    if (!map) return;
    /** @param {MouseEvent} event */
    const inMap = ({ clientX, clientY }) => {
      const { x, y, width, height } = map.getBoundingClientRect();
      return at(
        Math.floor(((clientY - y) / height) * tile.shape[0]),
        Math.floor(((clientX - x) / width) * tile.columns),
      );
    };
    const { rows, columns } = tile.window;
    explore(map, choice, inMap, (item, dx, dy) => step(item, dx * columns, dy * rows));
  });

  for (const { element, name, buttons, list } of pickers) {
    /** The pinned owners, with this picker's value changed; "" takes it away. @param {string} value */
    const withValue = (value) => {
      const owners = { ...choice.pinned?.owners, [name]: Number(value) };
      if (value === "") delete owners[name];
      return Object.keys(owners).length ? { owners } : null;
    };
    list?.addEventListener("change", () => choice.pin(withValue(list.value), element));
    element.addEventListener("pointerleave", () => choice.preview(null));
    for (const button of buttons) {
      const pressed = () => button.getAttribute("aria-pressed") === "true";
      button.addEventListener("pointermove", () => choice.preview(withValue(button.value), element));
      button.addEventListener("click", () => choice.pin(withValue(pressed() ? "" : button.value), element));
      onMove(button, (dx, dy) => {
        const across = buttons.filter((other) => other.offsetTop === buttons[0].offsetTop).length;
        const next = buttons[clamp(buttons.indexOf(button) + dx + dy * across, 0, buttons.length - 1)];
        for (const other of buttons) other.tabIndex = other === next ? 0 : -1;
        next.focus();
        choice.pin(withValue(next.value), element);
      });
    }
  }

  for (const group of all("#label")) {
    onSwitch(group, (index) => {
      const name = all("button", group)[index].textContent ?? "";
      tiles.forEach((tile, place) => {
        tile.label = tile.values.has(name) ? name : given[place].label;
      });
      choice.pin(choice.pinned);
    });
  }
}
