// Tooltips for the names in header pages and kernel blocks, highlighting in include graphs, and
// the filter over a template's specialisations.
(() => {
  /** @type {WeakMap<Element, Record<string, string[]>>} */
  const tables = new WeakMap();
  const tip = Object.assign(document.createElement("div"), { id: "tdh-tip", hidden: true });
  tip.setAttribute("role", "tooltip");
  /** @type {HTMLElement | null} */
  let shown = null;
  let timer = 0;

  function hide() {
    clearTimeout(timer);
    shown?.removeAttribute("aria-describedby");
    shown = null;
    tip.hidden = true;
  }

  /** The nearest opaque background: themes say in no common way what theirs is. */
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

  /** A diff shows two kernels, and has a table of tooltips around it for each. */
  function tipOf(key, holder) {
    if (!holder) return [];
    if (!tables.has(holder)) tables.set(holder, JSON.parse(holder.dataset.tips));
    return tables.get(holder)[key] ?? tipOf(key, holder.parentElement.closest("[data-tips]"));
  }

  function filter({ target }) {
    const box = target.closest(".tdh-filter");
    if (!box) return;
    const words = target.value.toLowerCase().split(/\s+/);
    const rows = [...box.nextElementSibling.children];
    for (const row of rows) {
      row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    }
    const left = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").value = left < rows.length ? `${left} of ${rows.length}` : "";
  }

  function show(link) {
    hide();
    const holder = link.closest("[data-tips]");
    const parts = tipOf(link.dataset.tip, holder).map((textContent, n) =>
      Object.assign(document.createElement(["code", "p", "small"][n]), { textContent }),
    );
    tip.replaceChildren(...parts.filter((part) => part.textContent));
    tip.style.setProperty("--tdh-page", background(link));
    tip.style.color = getComputedStyle(holder).color;
    tip.style.left = "0";
    document.body.append(tip);
    tip.hidden = false;
    shown = link;
    link.setAttribute("aria-describedby", tip.id);
    place();
  }

  function markArrows(target) {
    const file = target.closest("svg a, .tdh-box")?.querySelector("title")?.textContent;
    for (const arrow of document.querySelectorAll(".tdh-arrow")) {
      arrow.classList.toggle("tdh-lit", [arrow.dataset.from, arrow.dataset.to].includes(file));
    }
  }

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

  document.addEventListener("input", filter);
  document.addEventListener("pointerover", enter);
  document.addEventListener("focusin", enter);
  document.addEventListener("focusout", ({ target }) => target === shown && hide());
  document.addEventListener("keydown", ({ key }) => key === "Escape" && hide());
  addEventListener("scroll", place, { capture: true, passive: true });
  addEventListener("hashchange", hide);
})();
