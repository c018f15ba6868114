// What keeps a document from being read at its present width: at most a few sentences.
() => {
  const root = document.documentElement;
  const problems = new Set();
  if (root.scrollWidth > root.clientWidth + 1) {
    problems.add(`it scrolls sideways by ${root.scrollWidth - root.clientWidth} px`);
  }

  // Each line of text, cut to what its ancestors let show.
  /** @type {{node: Text, text: string, left: number, right: number, top: number, bottom: number}[]} */
  const lines = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    const text = node.data.trim().slice(0, 30);
    const options = { opacityProperty: true, visibilityProperty: true };
    if (!text || !node.parentElement?.checkVisibility(options)) continue;
    const range = new Range();
    range.selectNodeContents(node);
    for (const box of range.getClientRects()) {
      // Glyphs fill about the middle of their line's box.
      const trim = 0.2 * Math.min(box.height, box.width);
      let [left, right, top, bottom] = [box.left, box.right, box.top + trim, box.bottom - trim];
      for (let outer = /** @type {HTMLElement | null} */ (node.parentElement); outer && outer !== root; outer = outer.parentElement) {
        if (outer === document.body || getComputedStyle(outer).overflow === "visible") continue;
        const edge = outer.getBoundingClientRect();
        [left, right] = [Math.max(left, edge.left), Math.min(right, edge.right)];
        [top, bottom] = [Math.max(top, edge.top), Math.min(bottom, edge.bottom)];
      }
      if (right - left > 1.5 && bottom - top > 1.5) lines.push({ node, text, left, right, top, bottom });
    }
  }

  /** @param {Text} node */
  const floats = (node) => Boolean(node.parentElement?.closest(".floating"));
  lines.sort((a, b) => a.top - b.top);
  lines.forEach((a, i) => {
    // Text far off to the left is hidden on purpose, for screen readers.
    if (a.right > root.clientWidth + 1 || (a.left < -1 && a.right > 0)) {
      problems.add(`"${a.text}" runs outside the frame`);
    }
    for (let j = i + 1; j < lines.length && lines[j].top < a.bottom - 1; j++) {
      const b = lines[j];
      // A floating answer lies on top of its figure on purpose.
      if (floats(a.node) !== floats(b.node)) continue;
      if (a.node !== b.node && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1.5) {
        problems.add(`"${a.text}" overlaps "${b.text}"`);
      }
    }
  });
  return [...problems].slice(0, 5);
};
