// Filters a gallery's cards by kind, and by the words of their titles, pages and specs. It also
// loads each thumbnail as it comes into view, and the live diagram of a card that is opened.
for (const gallery of document.querySelectorAll(".tiledoc-gallery")) {
  /** @param {string} selector */
  const all = (selector) => /** @type {HTMLElement[]} */ ([...gallery.querySelectorAll(selector)]);
  /** Spaces stand around each word, so that "tma" does not find "stmatrix". @param {string} text */
  const spaced = (text) => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim()}`;
  const [filter, status] = all(".tiledoc-gallery-filter, .tiledoc-gallery-filter > p");
  const input = /** @type {HTMLInputElement} */ (filter.querySelector("input"));
  const buttons = [...filter.querySelectorAll("button")];
  const cards = all(".tiledoc-card").map((card) => {
    const parts = card.querySelectorAll(":scope > button, :scope > p, .tiledoc-card-bar a, code, pre");
    return { card, text: spaced([...parts].map((part) => part.textContent).join(" ")) };
  });

  const update = () => {
    const kind = buttons.find((button) => button.ariaPressed === "true")?.value;
    const wanted = input.value.split(/\s+/).map(spaced);
    for (const { card, text } of cards) {
      const ofKind = !kind || card.dataset.kind === kind;
      card.hidden = !ofKind || !wanted.every((word) => text.includes(word));
    }
    const shown = cards.filter(({ card }) => !card.hidden).length;
    status.textContent = (shown ? status.dataset.some?.replace("{}", `${shown}`) : status.dataset.none) ?? "";
  };

  /** A page that was saved may have the frame already. @param {Element} holder */
  const addFrame = (holder) => {
    const template = /** @type {HTMLTemplateElement} */ (holder.querySelector("template"));
    if (!holder.querySelector("iframe")) template.after(template.content.cloneNode(true));
  };
  const nearby = new IntersectionObserver(
    (changes) => changes.forEach(({ isIntersecting, target }) => isIntersecting && addFrame(target)),
    { rootMargin: "300px" },
  );
  for (const thumbnail of all(".tiledoc-thumbnail")) nearby.observe(thumbnail);
  for (const opened of all(".tiledoc-card-open")) {
    opened.addEventListener("beforetoggle", () => addFrame(opened));
  }
  input.addEventListener("input", update);
  for (const button of buttons) {
    button.addEventListener("click", () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      update();
    });
  }
  filter.hidden = false;
  update();
}
