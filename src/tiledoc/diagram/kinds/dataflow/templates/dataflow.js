// @ts-check
// Steps through a dataflow: lights up a step's operands and wires, and shows the kernel's lines.
(() => {
  /** @param {string} selector */
  const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
  const [main, source, toggle, pre, status, languages, about, json] = [
    "main", "#source", "#toggle", "#source pre", "[role=status]", "#languages", "#source span", "#data",
  ].map((selector) => all(selector)[0]);
  const [steps, operands, wires] = [".step", ".operand", "[data-steps]"].map(all);
  /**
   * @type {{lit: [number[], number[], string[]][], kernels: {
   *   language: string, steps: [number[], number][], code: Record<number, string[]>}[]}}
   */
  const { lit, kernels } = JSON.parse(json.textContent ?? "");
  let kernel = kernels[0];
  let current = -1;

  /** @param {string} text @param {string} name */
  const span = (text, name = "") =>
    Object.assign(document.createElement("span"), { textContent: text, className: name });

  /** @param {string} label @param {HTMLElement[]} pieces */
  function addLine(label, pieces, indent = 0) {
    const line = pre.appendChild(span(""));
    line.dataset.line = label;
    const text = line.appendChild(span(""));
    text.style.setProperty("--indent", `${indent}ch`);
    text.append(...pieces);
  }

  function showLines() {
    const [numbers, more] = kernel?.steps[current] ?? [[], 0];
    /** @param {number} number */
    const indentOf = (number) => kernel.code[number].map((piece) => piece.slice(1)).join("").search(/\S/);
    const least = Math.min(...numbers.map(indentOf).filter((indent) => indent >= 0));
    pre.replaceChildren();
    numbers.forEach((number, i) => {
      if (i && number > numbers[i - 1] + 1) addLine("", [span("⋯", "c")]);
      const pieces = kernel.code[number].map((piece, j) =>
        span(j ? piece.slice(1) : piece.slice(1).trimStart(), piece[0]));
      addLine(`${number}`, pieces, Math.max(0, indentOf(number) - least));
    });
    if (more) addLine("", [span(`⋯ ${more} more`, "c")]);
    if (!numbers.length) addLine("", [span("No lines of the kernel to show.", "c")]);
    for (const button of languages.children) {
      button.ariaPressed = `${button.textContent === kernel.language}`;
    }
  }

  /** @param {number} index The step, or -1 for the whole diagram. */
  function show(index) {
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const step = steps[(current = index)];
    main.classList.toggle("stepping", !!step);
    steps.forEach((other) => (other.ariaCurrent = other === step ? "step" : null));
    const [reads, writes, effects] = lit[index] ?? [[], [], []];
    operands.forEach((operand, i) => operand.classList.toggle("lit", [...reads, ...writes].includes(i)));
    for (const wire of wires) {
      wire.classList.toggle("lit", !!wire.dataset.steps?.split(" ").includes(`${index}`));
    }
    toggle.textContent = step ? "Show all" : "Step through";
    source.hidden = !step;
    status.textContent = "";
    if (!step) return;

    about.textContent = [`Step ${index + 1} of ${steps.length}`, ...effects].join(" · ");
    status.textContent = `${about.textContent}: ${step.firstChild?.textContent?.slice(`${index + 1}`.length)}`;
    showLines();
    step.closest(".row, .aside")?.append(source);
    // Moving the panel drops the focus.
    if (source.contains(focused)) focused.focus({ preventScroll: true });
    step.scrollIntoView({ block: "nearest" });
  }

  /** Either end leads to the whole diagram, and on from there. @param {number} by */
  const stepAfter = (by) => ((current + by + steps.length + 2) % (steps.length + 1)) - 1;

  /** @param {number} index @param {boolean} follow Whether the focus goes to the step. */
  function goTo(index, follow) {
    const left = steps[current];
    show(index);
    if (follow || index < 0) (steps[index] ?? left)?.focus({ preventScroll: true });
  }

  languages.replaceChildren();
  for (const one of kernels.length > 1 ? kernels : []) {
    const button = languages.appendChild(document.createElement("button"));
    Object.assign(button, { className: "button", textContent: one.language });
    button.onclick = () => {
      kernel = one;
      showLines();
    };
  }
  steps.forEach((step, index) => (step.onclick = () => show(index === current ? -1 : index)));
  toggle.onclick = () => show(current < 0 ? 0 : -1);
  for (const button of all("[data-move]")) {
    button.onclick = () => {
      const index = stepAfter(Number(button.dataset.move));
      // The panel's buttons vanish at either end, so their focus must go somewhere else.
      if (source.contains(button)) goTo(index, false);
      else show(index);
    };
  }
  // A page that was saved at a step opens on the whole diagram.
  if (!source.hidden) show(-1);
  addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    /** @type {Record<string, number>} */
    const keys = { ArrowRight: stepAfter(1), ArrowLeft: stepAfter(-1) };
    // These scroll the page unless the reader is stepping.
    if (current >= 0) {
      Object.assign(keys, { ArrowDown: stepAfter(1), ArrowUp: stepAfter(-1) });
      Object.assign(keys, { Home: 0, End: steps.length - 1, Escape: -1 });
    }
    if (!(event.key in keys)) return;
    event.preventDefault();
    goTo(keys[event.key], true);
  });
})();
