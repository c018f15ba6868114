// Shows a claim's evidence on hover and on focus. Without this script it is the claim's `title`,
// which a keyboard or a finger cannot reach.
if ("popover" in HTMLElement.prototype) {
  const MARGIN = 8;
  const box = document.body.appendChild(document.createElement("div"));
  box.className = "tiledoc-evidence";
  box.popover = "manual";
  // Screen readers get the same text as the claim's description.
  box.ariaHidden = "true";
  const [condition, verdicts] = [0, 1].map(() => box.appendChild(document.createElement("div")));
  /** @type {Element | null} */
  let current = null;

  /** @param {Element | null} claim */
  const show = (claim) => {
    current = claim;
    box.togglePopover(Boolean(claim));
    if (!claim) return;
    const [first, ...rest] = (claim.getAttribute("aria-description") ?? "").split("\n");
    condition.textContent = first;
    verdicts.textContent = rest.join("\n");
    const { left, top, bottom } = claim.getBoundingClientRect();
    const room = document.documentElement.clientWidth - box.offsetWidth - MARGIN;
    const fitsBelow = bottom + box.offsetHeight <= innerHeight || top < box.offsetHeight;
    box.style.left = `${Math.max(MARGIN, Math.min(left, room))}px`;
    box.style.top = `${fitsBelow ? bottom : top - box.offsetHeight}px`;
  };

  for (const claim of document.querySelectorAll(".tiledoc-claim")) {
    claim.setAttribute("aria-description", claim.getAttribute("title") ?? "");
    claim.removeAttribute("title");
    claim.addEventListener("focus", () => show(claim));
    claim.addEventListener("blur", () => box.matches(":hover") || show(null));
  }
  // The pointer may move on to the box, to select its text.
  document.addEventListener("pointerover", ({ target }) => {
    if (!(target instanceof Element) || box.contains(target)) return;
    const claim = target.closest(".tiledoc-claim");
    if (claim || current !== document.activeElement) show(claim);
  });
  document.addEventListener("keydown", ({ key }) => key === "Escape" && show(null));
  document.addEventListener("scroll", () => current && show(current), { capture: true });
  addEventListener("resize", () => current && show(current));
}
