// Redraws a laid-out element as plain SVG: boxes, lines and real text. It uses no foreignObject,
// which many viewers leave blank. It covers the CSS that charts use, and changes the page as it goes.
(/** @type {HTMLElement} */ main) => {
  const PAINTS = ["fill", "stroke", "stop-color"];
  const KEPT = [
    "display", "opacity", "fill-opacity", "stroke-opacity", "stroke-width", "stroke-dasharray",
    "stroke-linecap", "stroke-linejoin", "vector-effect", "paint-order", "text-anchor",
    "dominant-baseline", "font-family", "font-size", "font-weight", "marker-end",
  ];
  const frame = main.getBoundingClientRect();
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
  );
  let ids = 0;

  /** @param {Element | null} parent @param {string} tag @param {Record<string, string | number>} attributes */
  function add(parent, tag, attributes = {}) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) {
      element.setAttribute(name, typeof value === "number" ? `${+value.toFixed(3)}` : value);
    }
    parent?.append(element);
    return element;
  }

  /** Any CSS colour as rgba(), which every viewer reads. @param {string} colour */
  function plain(colour) {
    if (/^(none|url|context)/.test(colour)) return colour;
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
    return alpha ? `rgba(${red},${green},${blue},${+(alpha / 255).toFixed(2)})` : "none";
  }

  /** @type {(length: string, whole: number) => number} */
  const pixels = (length, whole) => parseFloat(length) * (length.endsWith("%") ? whole / 100 : 1);
  /** @param {DOMRect} box */
  const placed = ({ x, y, width, height }) => ({ x: x - frame.x, y: y - frame.y, width, height });
  /** @typedef {ReturnType<typeof placed>} Box */

  /** Pseudo-elements cannot be measured, so each becomes a real element. */
  function realisePseudoElements() {
    for (const element of main.querySelectorAll("*")) {
      for (const [which, where] of /** @type {const} */ ([["::before", "afterbegin"], ["::after", "beforeend"]])) {
        const style = getComputedStyle(element, which);
        const text = /^"(.*?)"/.exec(style.content)?.[1];
        if (text === undefined) continue;
        const real = Object.assign(document.createElement("x-pseudo"), { textContent: text });
        for (const name of style) real.style.setProperty(name, style.getPropertyValue(name));
        real.style.content = "normal";
        element.insertAdjacentElement(where, real);
      }
    }
    document.head.appendChild(document.createElement("style")).textContent =
      "::before, ::after { content: none !important; }";
  }

  /** One linear gradient, which charts use for dashes and thin lines. @type {(group: Element, style: CSSStyleDeclaration, box: Box) => void} */
  function drawGradient(group, style, box) {
    const [, repeating, list] = /^(repeating-)?linear-gradient\((.*)\)$/.exec(style.backgroundImage) ?? [];
    if (!list) return;
    const [across, down = "auto"] = style.backgroundSize.split(" ");
    const [width, height] = [pixels(across, box.width) || box.width, pixels(down, box.height) || box.height];
    const x = box.x + pixels(style.backgroundPositionX, box.width - width);
    const y = box.y + pixels(style.backgroundPositionY, box.height - height);
    const angle = (parseFloat(/^-?[\d.]+(?=deg)/.exec(list)?.[0] ?? "180") * Math.PI) / 180;
    const [dx, dy] = [Math.sin(angle), -Math.cos(angle)];
    const length = Math.abs(width * dx) + Math.abs(height * dy);
    const stops = [...list.matchAll(/(\w+\([^)]*\))(?: ([\d.]+(?:px|%)))?/g)].map(([, colour, at], i, all) => ({
      colour: plain(colour).replace("none", "transparent"),
      at: at ? pixels(at, length) : (length * i) / (all.length - 1),
    }));
    const period = repeating ? stops[stops.length - 1].at : length;
    const [x1, y1] = [x + (width - dx * length) / 2, y + (height - dy * length) / 2];
    const id = `gradient-${ids++}`;
    const gradient = add(group, "linearGradient", {
      id, x1, y1, x2: x1 + dx * period, y2: y1 + dy * period,
      gradientUnits: "userSpaceOnUse", spreadMethod: repeating ? "repeat" : "pad",
    });
    for (const { colour, at } of stops) add(gradient, "stop", { offset: at / period, "stop-color": colour });
    add(group, "rect", { x, y, width, height, fill: `url(#${id})` });
  }

  /** @type {(group: Element, style: CSSStyleDeclaration, box: Box) => void} */
  function drawBox(group, style, box) {
    const { x, y, width, height } = box;
    const rx = Math.min(pixels(style.borderTopRightRadius, width), width / 2, height / 2);
    const fill = plain(style.backgroundColor);
    const corners = /^polygon\((.*)\)$/.exec(style.clipPath)?.[1].split(", ").map((pair) => pair.split(" "));
    const points = corners?.map(([a, b]) => `${x + pixels(a, width)},${y + pixels(b, height)}`).join(" ");
    if (fill !== "none") add(group, points ? "polygon" : "rect", points ? { points, fill } : { ...box, rx, fill });
    drawGradient(group, style, box);

    const sides = ["top", "right", "bottom", "left"].map((side) => {
      const [size, colour, line] = ["width", "color", "style"].map((part) => style.getPropertyValue(`border-${side}-${part}`));
      const dashes = line === "solid" ? "none" : `${parseFloat(size) * (line === "dotted" ? 1 : 3)}`;
      return { fill: "none", stroke: plain(colour), "stroke-width": parseFloat(size), "stroke-dasharray": dashes };
    });
    const [top, right, bottom, left] = sides.map((side) => side["stroke-width"] / 2);
    if (top && sides.every((side) => JSON.stringify(side) === JSON.stringify(sides[0]))) {
      add(group, "rect", { x: x + top, y: y + top, width: width - 2 * top, height: height - 2 * top, rx, ...sides[0] });
      return;
    }
    const paths = [
      `M${x} ${y + top}h${width}`, `M${x + width - right} ${y}v${height}`,
      `M${x} ${y + height - bottom}h${width}`, `M${x + left} ${y}v${height}`,
    ];
    sides.forEach((side, i) => side["stroke-width"] && add(group, "path", { d: paths[i], ...side }));
  }

  /** Each line keeps its length, whichever font the viewer has. @type {(group: Element, style: CSSStyleDeclaration, node: Text) => void} */
  function drawText(group, style, node) {
    /** @type {{text: string, box: Box}[]} */
    const lines = [];
    const range = new Range();
    for (let at = 0; at < node.length; at++) {
      range.setStart(node, at);
      range.setEnd(node, at + 1);
      const [box, letter, last] = [placed(range.getBoundingClientRect()), node.data[at], lines.at(-1)];
      const blank = /[ \t\n]/.test(letter);
      if (last && (blank || Math.abs(last.box.y - box.y) < 2)) {
        last.text += letter;
        if (!blank) last.box.width = box.x + box.width - last.box.x;
      } else if (!blank) lines.push({ text: letter, box });
    }
    canvas.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    for (const { text, box } of lines) {
      add(group, "text", {
        x: box.x, y: box.y + canvas.measureText(text).fontBoundingBoxAscent, textLength: box.width,
        fill: plain(style.color), "font-family": style.fontFamily, "font-size": style.fontSize,
        "font-weight": style.fontWeight, "font-style": style.fontStyle,
      }).textContent = text.trim();
    }
  }

  /** Copies inline SVG, with its style sheet's values as attributes. @type {(group: Element, source: SVGSVGElement, box: Box) => void} */
  function copySvg(group, source, box) {
    const copy = /** @type {SVGSVGElement} */ (source.cloneNode(true));
    const twins = [...copy.querySelectorAll("*")];
    source.querySelectorAll("*").forEach((original, i) => {
      const style = getComputedStyle(original);
      for (const name of KEPT) twins[i].setAttribute(name, style.getPropertyValue(name));
      for (const name of PAINTS) twins[i].setAttribute(name, plain(style.getPropertyValue(name)));
      twins[i].removeAttribute("style");
    });
    const inner = add(group, "svg", {
      x: box.x + source.clientLeft, y: box.y + source.clientTop, width: source.clientWidth,
      height: source.clientHeight, overflow: getComputedStyle(source).overflowX === "visible" ? "visible" : "hidden",
    });
    for (const name of ["viewBox", "preserveAspectRatio"]) {
      if (source.hasAttribute(name)) inner.setAttribute(name, source.getAttribute(name) ?? "");
    }
    inner.append(...copy.childNodes);
  }

  /** Takes an element's rotation and scale off it, so that it can be measured, and gives them as SVG. @param {HTMLElement} element */
  function takeTransform(element) {
    const { rotate, scale, transform, transformOrigin } = getComputedStyle(element);
    const steps = [`rotate(${parseFloat(rotate)})`, `scale(${scale})`, transform].filter((step) => !/none|NaN/.test(step));
    if (!steps.length) return "";
    Object.assign(element.style, { rotate: "0deg", scale: "1", transform: "translate(0)" });
    const corner = placed(element.getBoundingClientRect());
    const [x, y] = transformOrigin.split(" ").map((offset, i) => parseFloat(offset) + (i ? corner.y : corner.x));
    return `translate(${x} ${y}) ${steps.join(" ")} translate(${-x} ${-y})`;
  }

  /** Positioned elements are painted over the others. @param {Node} node */
  function layer(node) {
    const style = node instanceof Element && getComputedStyle(node);
    return !style || style.position === "static" ? 0 : 0.5 + (parseInt(style.zIndex) || 0);
  }

  /** @param {Element} parent @param {HTMLElement} element */
  function draw(parent, element) {
    const style = getComputedStyle(element);
    if (style.display === "none" || style.visibility === "hidden" || element.matches(".sr-only")) return;
    const transform = takeTransform(element);
    const group = transform || style.opacity !== "1" ? add(parent, "g", { transform, opacity: style.opacity }) : parent;
    const box = placed(element.getBoundingClientRect());
    drawBox(group, style, box);
    if (element instanceof SVGSVGElement) return copySvg(group, element, box);
    for (const child of [...element.childNodes].sort((a, b) => layer(a) - layer(b))) {
      if (child instanceof Text) drawText(group, style, child);
      else if (child instanceof Element) draw(group, /** @type {HTMLElement} */ (child));
    }
  }

  realisePseudoElements();
  const { width, height } = frame;
  const svg = add(null, "svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img" });
  add(svg, "title").textContent = document.title;
  add(svg, "desc").textContent = document.getElementById("description")?.textContent ?? "";
  draw(svg, main);
  return new XMLSerializer().serializeToString(svg);
};
