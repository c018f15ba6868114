// @ts-check
// Shows the variant of a run that the reader chooses. Each row of the run's table names a script
// that holds what the build made for that variant, so nothing is computed here.
(() => {
  /** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
  const all = (root, selector) => Array.from(root.querySelectorAll(selector));

  /**
   * Unlike a fetch, a script also loads from file://.
   * @param {string} address
   * @returns {Promise<string>}
   */
  const load = (address) =>
    new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src: address });
      script.addEventListener("listing", (event) => resolve(/** @type {CustomEvent} */ (event).detail));
      for (const end of ["load", "error"]) script.addEventListener(end, reject);
      document.head.append(script);
    });

  /**
   * Replaces all that follows a slot's marker, and opens the same details as before.
   * @param {HTMLTemplateElement} part
   */
  function fill(part) {
    const marker = document.querySelector(`[data-tiledoc-slot="${part.dataset.tiledocSlot}"]`);
    const holder = marker?.parentElement;
    if (!marker || !holder) return;
    /** @param {Element} details */
    const heading = (details) => details.querySelector("summary")?.textContent;
    const opened = all(holder, "details[open]").map(heading);
    while (marker.nextSibling) marker.nextSibling.remove();
    marker.after(part.content);
    for (const details of holder.querySelectorAll("details")) {
      details.open ||= opened.includes(heading(details));
    }
    holder.dispatchEvent(new Event("tiledoc:variant"));
  }

  /** @param {HTMLElement} root */
  function attach(root) {
    const run = root.dataset.run ?? "";
    const rows = all(root, "[data-variant]");
    const inputs = Array.from(root.querySelectorAll("input"));
    const names = [...new Set(inputs.map((input) => input.name))];
    const [status] = all(root, "[role=status]");
    const [list] = all(root, ".tiledoc-overview");
    const frames = () =>
      /** @type {HTMLIFrameElement[]} */ (all(document, `iframe[data-tiledoc-follows="${run}"]`));
    let shown = rows[0];
    let wanted = shown;

    /** @param {HTMLElement} row */
    const valuesOf = (row) => all(row, "th").map((cell) => cell.textContent ?? "");
    /** @param {(string | undefined)[]} values */
    const rowOf = (values) => rows.find((row) => valuesOf(row).join() === values.join());

    /** @param {HTMLElement} row */
    function tick(row) {
      const values = valuesOf(row);
      for (const input of inputs) input.checked = values[names.indexOf(input.name)] === input.value;
    }

    /**
     * A new frame takes the old one's place, as a new address would add to the history.
     * @param {HTMLElement} row @param {Asker} [asker]
     */
    function redraw(row, asker) {
      const ending = row.dataset.variant?.slice(run.length);
      for (const frame of frames()) {
        const file = `${frame.dataset.tiledoc}${ending}.html`;
        const fresh = /** @type {HTMLIFrameElement} */ (frame.cloneNode());
        const address = new URL(file, frame.src).href;
        fresh.src = frame === asker?.frame ? `${address}#vary-${asker.name}` : address;
        for (const link of frame.parentElement?.querySelectorAll("a") ?? []) {
          link.href = address;
          if (link.download) link.download = file;
        }
        frame.replaceWith(fresh);
        if (frame === asker?.frame) asker.frame = fresh;
      }
    }

    /** @param {HTMLElement} row */
    function remember(row) {
      const address = new URL(location.href);
      valuesOf(row).forEach((value, n) => address.searchParams.set(`${run}.${names[n]}`, value));
      if (linked() && linked() !== row) address.hash = `run-${run}`;
      history.replaceState(history.state, "", address);
    }

    /**
     * @typedef {{ frame: HTMLIFrameElement, name: string }} Asker A figure whose control was used.
     * @param {HTMLElement | undefined} row @param {Asker} [asker]
     */
    async function choose(row, asker) {
      if (!row) return;
      tick((wanted = row));
      if (row === shown) return;
      const html = await load(row.dataset.src ?? "").catch(() => "");
      if (row !== wanted || row === shown) return;
      if (!html) {
        tick((wanted = shown));
        redraw(shown, asker);
        status.textContent = root.dataset.error ?? "";
        return;
      }
      // What changes above may change its height, which would carry the control away.
      const top = () => (asker?.frame ?? root).getBoundingClientRect().top;
      const before = top();
      const parts = Object.assign(document.createElement("div"), { innerHTML: html });
      for (const part of parts.querySelectorAll("template")) fill(part);
      redraw(row, asker);
      shown.ariaCurrent = null;
      (shown = row).ariaCurrent = "true";
      const words = valuesOf(row).map((value, n) => `${names[n]} = ${value}`).join(", ");
      status.textContent = status.dataset.shown?.replace("{}", words) ?? "";
      const below = row.offsetTop + row.offsetHeight - list.clientHeight;
      list.scrollTop = Math.max(below, Math.min(list.scrollTop, row.offsetTop));
      if (before >= 0 && before < innerHeight) scrollBy({ top: top() - before, behavior: "instant" });
      remember(row);
    }

    /** The row that the address points to, as the link of a measured value does. */
    const linked = () => rows.find((row) => row.id && location.hash === `#${row.id}`);

    root.addEventListener("change", () => {
      choose(rowOf(inputs.filter((input) => input.checked).map((input) => input.value)));
    });
    root.addEventListener("submit", (event) => event.preventDefault());
    for (const row of rows) row.addEventListener("click", () => choose(row));
    addEventListener("hashchange", () => choose(linked()));
    addEventListener("message", ({ source, data }) => {
      if (data?.type !== "tiledoc:variant") return;
      const frame = frames().find((each) => each.contentWindow === source);
      const row = rows.find((each) => each.dataset.variant === data.run);
      if (frame) choose(row, { frame, name: String(data.name) });
    });
    // A value that the run no longer has gives way to the first.
    const query = new URLSearchParams(location.search);
    const asked = names.map((name) => {
      const own = inputs.filter((input) => input.name === name);
      return (own.find((input) => input.value === query.get(`${run}.${name}`)) ?? own[0]).value;
    });
    choose(linked() ?? rowOf(asked));
  }

  // The other scripts must have seen the page before any of it is replaced.
  addEventListener("DOMContentLoaded", () => all(document, ".tiledoc-variants").forEach(attach));
})();
