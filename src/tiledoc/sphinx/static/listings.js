// @ts-check
// Opens a kernel's listings, and lights up the lines that belong together.
// A source line is <span data-line="7">; a generated one is <span data-from="7 12">.
(() => {
  const LINE = "[data-line], [data-from]";
  /** A listing stands beside its kernel only where it gets this many pixels. */
  const MIN_LISTING_WIDTH = 380;
  /** The opcodes of PTX and SASS that a line of a kernel may exist for, the likeliest first. */
  const PURPOSES = [
    "w?mma|wgmma\\.mma_async|tcgen05\\.mma|[A-Z]*MMA",
    "cp|ldmatrix|stmatrix|movmatrix|tcgen05|UTMA\\w+|UBLK\\w+|UTC\\w+|LDGSTS|LDSM|STSM|MOVM|LDTM|STTM",
    "wgmma|mbarrier|bar|barrier|fence|membar|setmaxnreg|SYNCS|BAR|UCGABAR\\w+|FENCE|MEMBAR|" +
      "WARPGROUP|(LDG)?DEPBAR|USETMAXREG",
    "shfl|redux|vote|match|elect|atom|red|SHFL|C?REDUX|VOTEU?|MATCH|ELECT|ATOM[GS]?|REDG?",
    "st(?!\\.param)|ST[GSL]?|STAS",
    "ld(?!\\.param)|LD[GSL]?",
    "ex2|lg2|r?sqrt|rcp|sin|cos|tanh|MUFU",
    "\\w+(\\.\\w+)*\\.b?f(16|32|64)(x2)?|[FHD](FMA|ADD|MUL|MNMX)2?|F2FP?|F2I|I2FP?",
  ].map((opcodes) => new RegExp(`^(${opcodes})(\\.|$)`));

  /** @type {WeakSet<Element>} */
  const focusable = new WeakSet();

  /** @type {(root: Element, selector: string) => HTMLElement[]} */
  const all = (root, selector) => Array.from(root.querySelectorAll(selector));

  /** @type {(event: Event) => HTMLElement | null} */
  const lineOf = ({ target }) => (target instanceof Element ? target.closest(LINE) : null);

  /**
   * One stop in the tab order for a block of code; the arrow keys move within it.
   * @param {HTMLElement} block
   */
  function makeFocusable(block) {
    if (focusable.has(block)) return;
    focusable.add(block);
    const lines = all(block, LINE);
    lines.forEach((line, index) => (line.tabIndex = index ? -1 : 0));
    let current = lines[0];
    block.addEventListener("focusin", (event) => {
      const line = lineOf(event);
      if (!line) return;
      current.tabIndex = -1;
      (current = line).tabIndex = 0;
    });
    block.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
      if (event.key === "Enter" && event.target === current) current.querySelector("a")?.click();
      const far = lines.length;
      const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -15, PageDown: 15, Home: -far, End: far }[
        event.key
      ];
      if (!step) return;
      event.preventDefault();
      lines[Math.max(0, Math.min(far - 1, lines.indexOf(current) + step))].focus();
    });
  }

  /**
   * Picks the instruction that a source line exists for. The others mostly compute its operands,
   * so where no opcode stands out it is the last one.
   * @param {HTMLElement[]} lines
   */
  function mainInstruction(lines) {
    const opcodes = lines.map((line) => line.querySelector(".k")?.textContent ?? "");
    for (const purpose of PURPOSES) {
      const index = opcodes.findIndex((opcode) => purpose.test(opcode));
      if (index >= 0) return lines.slice(index, index + 1);
    }
    return lines.slice(-1);
  }

  /**
   * Scrolls the block of these lines, and never the page, until one of them shows.
   * @param {HTMLElement[]} lines
   */
  function reveal(lines) {
    const block = lines[0]?.closest("pre");
    if (!block) return;
    const { top, bottom, height } = block.getBoundingClientRect();
    const places = lines.map((line) => line.getBoundingClientRect());
    if (places.some((place) => place.top >= top && place.bottom <= bottom)) return;
    block.scrollTop += places[0].top - top - height / 2;
  }

  /**
   * @param {HTMLElement} button
   * @param {(string | undefined)[]} shown the numbers of the source lines that the page shows
   * @returns {HTMLElement} a pane that fills once the listing's script has run
   */
  function load(button, shown) {
    const labels = /** @type {HTMLElement} */ (button.closest(".tiledoc-listings")).dataset;
    const pane = document.createElement("div");
    pane.className = "tiledoc-listing highlight notranslate";
    pane.setAttribute("role", "group");
    pane.setAttribute("aria-label", labels.title?.replace("{}", button.textContent ?? "") ?? "");
    const block = pane.appendChild(document.createElement("pre"));
    block.textContent = labels.loading ?? "";
    const script = document.createElement("script");
    script.addEventListener("listing", (event) => {
      block.innerHTML = /** @type {CustomEvent<string>} */ (event).detail;
      for (const link of all(block, "a")) link.tabIndex = -1;
      makeFocusable(block);
      // Generated code opens with helpers and declarations; start where the shown code does.
      const first = all(block, "[data-from]").find((line) =>
        line.dataset.from?.split(" ").some((number) => shown.includes(number)),
      );
      reveal(first ? [first] : all(block, '[data-from]:not([data-from=""])').slice(0, 1));
    });
    script.addEventListener("error", () => {
      block.textContent = labels.error ?? "";
      pane.dataset.failed = "";
    });
    script.src = button.dataset.src ?? "";
    document.head.append(script);
    return pane;
  }

  /** @param {HTMLElement} bar @param {string} [wanted] The kind of listing to open. */
  function attach(bar, wanted) {
    const kernel = /** @type {HTMLElement} */ (bar.parentElement);
    const replaced = new AbortController();
    const whileShown = { signal: replaced.signal };
    const buttons = all(bar, "[data-listing]");
    const source = all(kernel, "[data-line]")[0]?.closest("pre");
    const shown = all(kernel, "[data-line]").map((line) => line.dataset.line);
    /** @type {Map<HTMLElement, HTMLElement>} */
    const panes = new Map();
    /** @type {HTMLElement | undefined} */
    let open;

    /** @param {HTMLElement | null} line */
    function light(line) {
      for (const lit of all(kernel, ".tiledoc-lit")) lit.classList.remove("tiledoc-lit");
      if (!line || !open || !kernel.contains(line)) return;
      const origins = line.dataset.from?.split(" ") ?? [];
      const partners = line.dataset.line
        ? all(open, `[data-from~="${line.dataset.line}"]`)
        : origins.flatMap((number) => all(kernel, `[data-line="${number}"]`));
      for (const lit of [line, ...partners]) lit.classList.add("tiledoc-lit");
      reveal(line.dataset.line ? mainInstruction(partners) : partners);
    }

    /** Puts the listing beside the kernel, unless that would cut off a line of the kernel. */
    function arrange() {
      kernel.classList.remove("tiledoc-beside");
      if (!open || !source) return;
      source.style.width = "max-content";
      const needed = source.offsetWidth;
      source.style.width = "";
      kernel.style.setProperty("--tiledoc-source-width", `${needed + 1}px`);
      kernel.classList.toggle("tiledoc-beside", needed + MIN_LISTING_WIDTH <= kernel.clientWidth);
    }

    /** @param {HTMLElement} button @param {boolean} [scrolls] */
    function toggle(button, scrolls = true) {
      const opening = button.ariaExpanded !== "true";
      const before = bar.getBoundingClientRect().top;
      if (open) open.hidden = true;
      if (open?.dataset.failed !== undefined) open.remove();
      if (opening && !panes.get(button)?.isConnected) panes.set(button, load(button, shown));
      open = opening ? panes.get(button) : undefined;
      if (open) {
        open.hidden = false;
        if (!open.isConnected) bar.after(open);
      }
      for (const other of buttons) other.ariaExpanded = String(opening && other === button);
      kernel.classList.toggle("tiledoc-open", opening);
      arrange();
      light(null);
      if (!scrolls) return;
      // The source changes height, which would carry the buttons away from the pointer.
      scrollBy({ top: bar.getBoundingClientRect().top - before, behavior: "instant" });
      if (opening) kernel.scrollIntoView({ block: "nearest", behavior: "instant" });
    }

    /**
     * Shows one target or specialisation, with the same kind of listing open as before.
     * @param {number} index
     */
    function choose(index) {
      const versions = all(bar, ".tiledoc-version");
      const current = buttons.find((button) => button.ariaExpanded === "true");
      versions.forEach((version, own) => (version.hidden = own !== index));
      if (!current || versions[index].contains(current)) return;
      const offered = all(versions[index], "[data-listing]");
      const alike = offered.find((button) => button.dataset.listing === current.dataset.listing);
      toggle(alike ?? offered[0] ?? current);
    }

    const choice = bar.querySelector("select");
    if (choice) {
      choice.hidden = false;
      choice.addEventListener("change", () => choose(choice.selectedIndex));
    }
    // A page that was saved while a listing was open still holds it.
    for (const pane of all(kernel, ".tiledoc-listing")) pane.remove();
    for (const button of buttons) button.ariaExpanded = "false";
    kernel.classList.remove("tiledoc-open", "tiledoc-beside");
    // A browser may restore the reader's earlier choice, even after this script has run.
    if (choice) addEventListener("pageshow", () => choose(choice.selectedIndex), whileShown);
    // The reader has chosen another variant, whose bar takes over with the same listing open.
    kernel.addEventListener("tiledoc:variant", () => {
      replaced.abort();
      const current = buttons.find((button) => button.ariaExpanded === "true");
      const kind = buttons.length ? current?.dataset.listing : wanted;
      attach(all(kernel, ".tiledoc-listings")[0], kind);
    }, whileShown);
    if (!buttons.length) return;
    light(null);
    addEventListener("resize", () => open && arrange(), whileShown);
    if (source) {
      makeFocusable(source);
      source.classList.toggle("tiledoc-unnumbered", !source.querySelector(".linenos"));
    }
    for (const button of buttons) button.addEventListener("click", () => toggle(button));
    /** @type {() => HTMLElement | null} */
    const focused = () => document.activeElement?.closest(LINE) ?? null;
    /** @type {HTMLElement | null} */
    let pointed = null;
    // Not pointerover, which also fires when the keyboard scrolls code under a resting pointer.
    kernel.addEventListener("pointermove", (event) => {
      const line = lineOf(event) ?? focused();
      if (line !== pointed) light((pointed = line));
    }, whileShown);
    kernel.addEventListener("pointerleave", () => {
      pointed = null;
      light(focused());
    }, whileShown);
    kernel.addEventListener("focusin", (event) => light(lineOf(event)), whileShown);
    kernel.addEventListener("focusout", () => light(pointed), whileShown);
    const reopened = buttons.find((button) => button.dataset.listing === wanted);
    if (reopened) toggle(reopened, false);
  }

  for (const bar of all(document.documentElement, ".tiledoc-listings")) attach(bar);
})();
