// Tooltips for the names in header pages and kernel blocks, highlighting in include graphs, and
// the filter over a template's specialisations.
(() => {
  /** @type {WeakMap<Element, Record<string, string[]>>} */
  const tables = new WeakMap();
  const tip = Object.assign(document.createElement("div"), { id: "tdh-tip", hidden: true });
  tip.setAttribute("role", "tooltip");
  /** @type {Element | null} */
  let shown = null;
  let timer = 0;

  function hide() {
    clearTimeout(timer);
    shown?.removeAttribute("aria-describedby");
    shown = null;
    tip.hidden = true;
  }

  /** The nearest opaque background: themes say in no common way what theirs is. @param {Element} element */
  function background(element) {
    for (let at = element.closest(".tdh"); at; at = at.parentElement) {
      const colour = getComputedStyle(at).backgroundColor;
      if (colour.startsWith("rgb(")) return colour;
    }
    return "Canvas";
  }

  function place() {
    if (!shown) return;
    const link = shown.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = tip;
    const fitsBelow = link.bottom + height + 12 < innerHeight || link.top < height + 12;
    const right = document.documentElement.clientWidth - width - 8;
    tip.style.left = `${Math.max(8, Math.min(link.left, right))}px`;
    tip.style.top = `${fitsBelow ? link.bottom + 4 : link.top - height - 4}px`;
  }

  /**
   * A diff shows two kernels, and has a table of tooltips around it for each.
   * @param {string} key @param {Element | null} inside @returns {string[]}
   */
  function tipOf(key, inside) {
    const holder = inside?.closest("[data-tips]");
    if (!holder) return [];
    if (!tables.has(holder)) tables.set(holder, JSON.parse(holder.getAttribute("data-tips") ?? ""));
    return tables.get(holder)?.[key] ?? tipOf(key, holder.parentElement);
  }

  /** @param {Event} event */
  function filter({ target }) {
    if (!(target instanceof HTMLInputElement)) return;
    const box = target.closest(".tdh-filter");
    const count = box?.querySelector("output");
    if (!count) return;
    const words = target.value.toLowerCase().split(/\s+/);
    const rows = [...(box?.nextElementSibling?.querySelectorAll("li") ?? [])];
    for (const row of rows) {
      row.hidden = !words.every((word) => row.textContent?.toLowerCase().includes(word));
    }
    const left = rows.filter((row) => !row.hidden).length;
    count.value = left < rows.length ? `${left} of ${rows.length}` : "";
  }

  /** @param {Element} link */
  function show(link) {
    hide();
    const parts = tipOf(link.getAttribute("data-tip") ?? "", link).map((textContent, n) =>
      Object.assign(document.createElement(["code", "p", "small"][n]), { textContent }),
    );
    tip.replaceChildren(...parts.filter((part) => part.textContent));
    tip.style.setProperty("--tdh-page", background(link));
    tip.style.color = getComputedStyle(link.closest(".tdh") ?? link).color;
    tip.style.left = "0";
    document.body.append(tip);
    tip.hidden = false;
    shown = link;
    link.setAttribute("aria-describedby", tip.id);
    place();
  }

  /** @param {Element} target */
  function markArrows(target) {
    const file = target.closest("svg a, .tdh-box")?.querySelector("title")?.textContent;
    for (const arrow of document.querySelectorAll(".tdh-arrow")) {
      const ends = ["data-from", "data-to"].map((name) => arrow.getAttribute(name));
      arrow.classList.toggle("tdh-lit", ends.includes(file ?? ""));
    }
  }

  /** @param {Event} event */
  function enter({ target, type }) {
    if (!(target instanceof Element)) return;
    markArrows(target);
    clearTimeout(timer);
    const link = target.closest(".tdh a[data-tip]");
    if (link === shown || tip.contains(target)) return;
    // The delay lets the pointer cross other names, and reach the tooltip to select its text.
    if (type === "focusin" && link) show(link);
    else timer = setTimeout(() => (link ? show(link) : hide()), 120);
  }

  // Sphinx's search highlighting throws on a match in any SVG's title, such as a theme's icons have.
  for (const title of document.querySelectorAll("svg title")) title.classList.add("nohighlight");
  document.addEventListener("input", filter);
  document.addEventListener("pointerover", enter);
  document.addEventListener("focusin", enter);
  document.addEventListener("focusout", ({ target }) => target === shown && hide());
  document.addEventListener("keydown", ({ key }) => key === "Escape" && hide());
  addEventListener("scroll", place, { capture: true, passive: true });
  addEventListener("hashchange", hide);
})();
