// A choice is an element, {tile, index}, or some owners, {owners: {lane: 5}}.
const figure = document.querySelector(".tiles");
const pickers = all(".picker");
const tiles = data.tiles.map((tile, place) => {
  const element = all(".tile")[place];
  const values = new Map(tile.values.map(([name, grid]) => [name, unpack(grid)]));
  const colours = [...new Set(values.get(tile.colour))].sort((a, b) => a - b);
  const table = element.querySelector("table");
  return {
    ...tile,
    element,
    table,
    values,
    columns: tile.shape[1],
    size: tile.shape[0] * tile.shape[1],
    map: element.querySelector(".map"),
    paints: new Map(colours.map((value, rank) => [value, tile.paints.substr(2 * rank, 2)])),
    // The part of the tile that its table shows.
    window: { top: 0, left: 0, rows: table.rows.length - 1, columns: table.rows[0].cells.length - 1 },
  };
});

const position = (tile, index) => [Math.floor(index / tile.columns), index % tile.columns];
const plural = (name, values) => `${name}${new Set(values).size > 1 ? "s" : ""} ${ranges(values)}`;
const valuesAt = (tile, name, indices) => indices.map((index) => tile.values.get(name)[index]);
const ownersAt = (tile, indices) =>
  tile.owner.map((name) => plural(name, valuesAt(tile, name, indices))).join("; ");

function where(tile, test) {
  const found = [];
  for (let index = 0; index < tile.size; index++) if (test(index)) found.push(index);
  return found;
}

function ownedBy(tile, owners) {
  const wanted = Object.entries(owners).map(([name, value]) => [tile.values.get(name), value]);
  return where(tile, (index) => wanted.every(([values, value]) => values?.[index] === value));
}

function extent(tile, indices) {
  const places = indices.map((index) => position(tile, index));
  return tile.axes.map((axis, i) => `${axis} ${ranges(places.map((place) => place[i]))}`);
}

/** The row or column of `tile` that an element of the product sums over. */
function feeding(tile, product, index) {
  const axis = tile.axes.findIndex((name) => product.axes.includes(name));
  const wanted = position(product, index)[product.axes.indexOf(tile.axes[axis])];
  return { axis, indices: where(tile, (other) => position(tile, other)[axis] === wanted) };
}

function moveWindow(tile, index) {
  const { window, shape } = tile;
  const [row, column] = position(tile, index);
  const page = (at, start, size, limit) =>
    at >= start && at < start + size ? start : Math.min(at - (at % size), limit - size);
  window.top = page(row, window.top, window.rows, shape[0]);
  window.left = page(column, window.left, window.columns, shape[1]);
}

/** Path data that covers these elements, one stroke for each run of them within a row. */
function strokes(tile, indices) {
  let path = "";
  for (let i = 0, length; i < indices.length; i += length) {
    const [row, column] = position(tile, indices[i]);
    for (length = 1; indices[i + length] === indices[i] + length; length++) {
      if (column + length === tile.columns) break;
    }
    path += `M${column} ${row + 0.5}h${length}`;
  }
  return path;
}

function write(cell, value) {
  if (cell.textContent !== `${value}`) cell.textContent = value;
}

/** `lit` elements are filled, `kin` are outlined, and `cursor` is the one chosen. */
function paint(tile, { lit = [], kin = [], cursor = -1 }) {
  const { top, left } = tile.window;
  const [head, ...rows] = tile.table.rows;
  const marks = { lit: new Set(lit), kin: new Set(kin) };
  all("th", head).forEach((cell, column) => write(cell, left + column));
  rows.forEach((line, row) => {
    write(line.cells[0], top + row);
    all("td", line).forEach((cell, column) => {
      const index = (top + row) * tile.columns + left + column;
      write(cell, tile.values.get(tile.label)[index]);
      if (tile.map) cell.className = tile.paints.get(tile.values.get(tile.colour)[index]);
      cell.classList.toggle("lit", marks.lit.has(index));
      cell.classList.toggle("kin", marks.kin.has(index) && !marks.lit.has(index));
      cell.classList.toggle("cursor", index === cursor);
    });
  });
  tile.element.querySelector(".label").textContent = tile.label;
  tile.map?.querySelector(".marks").setAttribute("d", strokes(tile, kin.length ? kin : lit));
  tile.map?.querySelector("rect").setAttribute("transform", `translate(${left} ${top})`);
}

function markPickers(className, tile, indices) {
  for (const picker of pickers) {
    const name = picker.dataset.name;
    const values = new Set(tile.values.has(name) ? valuesAt(tile, name, indices) : []);
    for (const button of all("button", picker)) {
      if (values.has(Number(button.value))) button.classList.add(className);
    }
  }
}

function showElement(tile, index) {
  const owners = Object.fromEntries(tile.owner.map((name) => [name, tile.values.get(name)[index]]));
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
  const held = [...tile.values].map(([name, values]) => `${name} ${values[index]}`);
  const element = `${tile.name}[${position(tile, index).join(", ")}]`;
  say(`${element}: ${held.join(", ")}`, ...(product || kin.length > 1 ? lines : []));
}

function showOwners(owners) {
  const lines = [];
  for (const tile of tiles) {
    const lit = ownedBy(tile, owners);
    const { top, left, rows, columns } = tile.window;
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

const choice = new Choice((item) => {
  figure.classList.toggle("chosen", Boolean(item));
  for (const picker of pickers) {
    const [shown, pinned] = [item, choice.pinned].map((one) => one?.owners?.[picker.dataset.name]);
    for (const list of all("select", picker)) list.value = pinned ?? "";
    for (const button of all("button", picker)) {
      button.className = Number(button.value) === shown ? "lit" : "";
      button.setAttribute("aria-pressed", Number(button.value) === pinned);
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
  const at = (row, column) => ({
    tile: place,
    index: clamp(row, 0, tile.shape[0] - 1) * tile.columns + clamp(column, 0, tile.columns - 1),
  });
  const step = (item, dx, dy) => {
    if (item?.tile !== place) return at(tile.window.top, tile.window.left);
    const [row, column] = position(tile, item.index);
    return at(row + dy, column + dx);
  };
  const inTable = ({ target }) => {
    if (!target.matches("tbody td")) return null;
    return at(tile.window.top + target.parentNode.rowIndex - 1, tile.window.left + target.cellIndex - 1);
  };
  const inMap = ({ clientX, clientY }) => {
    const { x, y, width, height } = tile.map.getBoundingClientRect();
    return at(
      Math.floor(((clientY - y) / height) * tile.shape[0]),
      Math.floor(((clientX - x) / width) * tile.columns),
    );
  };
  explore(tile.table, choice, inTable, step);
  if (!tile.map) return;
  const { rows, columns } = tile.window;
  explore(tile.map, choice, inMap, (item, dx, dy) => step(item, dx * columns, dy * rows));
});

for (const picker of pickers) {
  /** The pinned owners, with this picker's value changed; "" takes it away. */
  const withValue = (value) => {
    const owners = { ...choice.pinned?.owners, [picker.dataset.name]: Number(value) };
    if (value === "") delete owners[picker.dataset.name];
    return Object.keys(owners).length ? { owners } : null;
  };
  const buttons = all("button", picker);
  picker.addEventListener("change", ({ target }) => choice.pin(withValue(target.value)));
  picker.addEventListener("pointerleave", () => choice.preview(null));
  for (const button of buttons) {
    const pressed = () => button.getAttribute("aria-pressed") === "true";
    button.addEventListener("pointermove", () => choice.preview(withValue(button.value)));
    button.addEventListener("click", () => choice.pin(withValue(pressed() ? "" : button.value)));
    onMove(button, (dx, dy) => {
      const across = buttons.filter((other) => other.offsetTop === buttons[0].offsetTop).length;
      const next = buttons[clamp(buttons.indexOf(button) + dx + dy * across, 0, buttons.length - 1)];
      for (const other of buttons) other.tabIndex = other === next ? 0 : -1;
      next.focus();
      choice.pin(withValue(next.value));
    });
  }
}

for (const group of all("#label")) {
  onSwitch(group, (index) => {
    const name = all("button", group)[index].textContent;
    tiles.forEach((tile, place) => {
      tile.label = tile.values.has(name) ? name : data.tiles[place].label;
    });
    choice.pin(choice.pinned);
  });
}
