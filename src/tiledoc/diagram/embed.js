// @ts-check
// The host's half of the embedding protocol. Gives every iframe[data-tiledoc] and
// iframe[data-tirx-matrix-dataflow] the page's theme, and the height that it asks for.
(() => {
  const LOADED = Symbol.for("tiledoc.embed");
  if (Reflect.has(window, LOADED)) return;
  Reflect.set(window, LOADED, true);

  const FRAMES = "iframe[data-tiledoc], iframe[data-tirx-matrix-dataflow]";
  const MARKS = ["data-theme", "data-bs-theme", "data-color-mode", "data-mode"];
  const MAX_HEIGHT = 100000;
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @type {WeakMap<HTMLIFrameElement, string>} The theme that each frame was last told. */
  const told = new WeakMap();

  const frames = () =>
    /** @type {HTMLIFrameElement[]} */ ([...document.querySelectorAll(FRAMES)]);

  /** Any CSS colour, by painting it. @param {string} colour */
  function isLight(colour) {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    if (!canvas) return false;
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
    return 0.3 * red + 0.59 * green + 0.11 * blue > 140;
  }

  /** What the page declares, or else what its text shows. @param {HTMLIFrameElement} frame */
  function themeAround(frame) {
    for (const element of [document.body, document.documentElement]) {
      for (const mark of MARKS) {
        const value = element?.getAttribute(mark);
        if (value === "light" || value === "dark") return value;
        // PyData leaves data-mode empty until its own script has asked the system.
        if (value === "auto" || (value === "" && mark === "data-mode")) {
          return system.matches ? "dark" : "light";
        }
      }
    }
    return isLight(getComputedStyle(frame.parentElement ?? frame).color) ? "dark" : "light";
  }

  /** @param {HTMLIFrameElement} frame @param {boolean} always Also if it was told before. */
  function tell(frame, always) {
    const theme = themeAround(frame);
    if (theme === told.get(frame) && !always) return;
    told.set(frame, theme);
    // This reaches the frame before its first paint, which no message does.
    frame.style.colorScheme = theme;
    // The theme is no secret, and a file:// or sandboxed frame has no origin to name.
    frame.contentWindow?.postMessage({ type: "tirx-matrix-dataflow:theme", theme }, "*");
  }

  const update = () => frames().forEach((frame) => tell(frame, false));

  /** @param {MessageEvent} event */
  function resize({ source, data }) {
    if (data?.type !== "tirx-matrix-dataflow:height") return;
    const frame = frames().find((candidate) => source && candidate.contentWindow === source);
    const height = data.height;
    if (!frame || typeof height !== "number" || !(height > 0 && height <= MAX_HEIGHT)) return;
    const style = getComputedStyle(frame);
    const edges = [style.borderTopWidth, style.borderBottomWidth, style.paddingTop, style.paddingBottom];
    const extra = edges.reduce((sum, edge) => sum + parseFloat(edge), 0);
    frame.style.height = `${Math.ceil(height) + (style.boxSizing === "border-box" ? extra : 0)}px`;
  }

  /** HTML that shows a frame on any other site. @param {HTMLIFrameElement} frame */
  function embedCode(frame) {
    // Elements of a template load nothing.
    const inert = document.createElement("template").content.ownerDocument;
    const copy = inert.createElement("iframe");
    copy.setAttribute("data-tiledoc", "");
    copy.setAttribute("src", frame.src);
    copy.setAttribute("title", frame.title);
    copy.setAttribute("style", `width:100%;height:${frame.offsetHeight}px;border:0`);
    const script = inert.createElement("script");
    script.setAttribute("src", new URL("embed.js", frame.src).href);
    return `${script.outerHTML}\n${copy.outerHTML}`;
  }

  /** @param {MouseEvent} event */
  async function copy({ target }) {
    const button = target instanceof Element && target.closest("[data-tiledoc-copy]");
    const frame = button && button.closest(".tiledoc-frame")?.querySelector("iframe");
    if (!button || !frame) return;
    const code = embedCode(frame);
    try {
      await navigator.clipboard.writeText(code);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy embed code"), 2000);
    } catch {
      // Pages served over plain HTTP have no clipboard.
      const area = document.createElement("textarea");
      Object.assign(area, { value: code, rows: 4, readOnly: true, ariaLabel: "Embed code" });
      button.nextElementSibling?.remove();
      button.after(area);
      area.select();
    }
  }

  addEventListener("message", resize);
  document.addEventListener("click", copy);
  // A frame's load does not bubble. Lazy frames, and frames that navigate, missed all before it.
  document.addEventListener("load", ({ target }) => {
    if (target instanceof HTMLIFrameElement && target.matches(FRAMES)) tell(target, true);
    else if (target instanceof HTMLLinkElement) update();
  }, true);
  // No theme fires an event when it changes.
  new MutationObserver((changes) => {
    /** @param {MutationRecord} change */
    const matters = ({ type, target }) =>
      type === "childList" || target === document.body || target === document.documentElement ||
      target instanceof HTMLLinkElement || (target instanceof HTMLIFrameElement && !told.has(target));
    if (changes.some(matters)) update();
  }).observe(document, { subtree: true, childList: true, attributes: true });
  system.addEventListener("change", update);
  document.addEventListener("transitionend", ({ propertyName }) => {
    if (propertyName === "color") update();
  });
  addEventListener("beforeprint", () => frames().forEach((frame) => (frame.loading = "eager")));
  update();
})();
