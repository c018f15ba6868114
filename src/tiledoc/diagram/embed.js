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

  /** @type {Map<string, boolean>} */
  const lightColours = new Map();

  /** Judges any CSS colour by painting it, once. @param {string} colour */
  function isLight(colour) {
    const canvas = !lightColours.has(colour) && new OffscreenCanvas(1, 1).getContext("2d");
    if (canvas) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
      const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
      lightColours.set(colour, 0.3 * red + 0.59 * green + 0.11 * blue > 140);
    }
    return lightColours.get(colour);
  }

  /** The theme that an element's text is coloured for. @param {Element} element */
  const shown = (element) => (isLight(getComputedStyle(element).color) ? "dark" : "light");

  /** The theme that an element's own attributes name, if any. @param {Element} element */
  function declared(element) {
    for (const mark of MARKS) {
      const value = element.getAttribute(mark);
      if (value === "light" || value === "dark") return value;
      // PyData leaves data-mode empty until its own script has asked the system.
      if (value === "auto" || (value === "" && mark === "data-mode")) {
        return system.matches ? "dark" : "light";
      }
    }
    return "";
  }

  /** What the nearest ancestor declares, or else what the text shows. @param {Element} frame */
  function themeAround(frame) {
    const seen = shown(frame.parentElement ?? frame);
    for (let around = frame.parentElement; around; around = around.parentElement) {
      // Where the text changes shade on the way up, a wrapper has switched the theme by a class.
      if (shown(around) !== seen) break;
      if (declared(around)) return declared(around);
    }
    return seen;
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

  /**
   * Markup that shows a frame on any other site. It is both HTML and JSX, so it has no style
   * attribute. React runs a script that it renders only if that script is async.
   * @param {HTMLIFrameElement} frame
   */
  function embedCode(frame) {
    /** @param {string} text */
    const quoted = (text) => `"${text.replace(/[&"<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}"`;
    return (
      `<script async src=${quoted(new URL("embed.js", frame.src).href)}></script>\n` +
      `<iframe data-tiledoc src=${quoted(frame.src.split("#")[0])} title=${quoted(frame.title)} ` +
      `width="100%" height="${frame.offsetHeight}" frameBorder="0"></iframe>`
    );
  }

  /** @param {MouseEvent} event */
  async function copy({ target }) {
    const button = target instanceof Element && target.closest("[data-tiledoc-copy]");
    const frame = button && button.closest(".tiledoc-frame")?.querySelector("iframe");
    if (!button || !frame) return;
    const code = embedCode(frame);
    try {
      await navigator.clipboard.writeText(code);
      const label = button.getAttribute("data-label") ?? button.textContent ?? "";
      button.setAttribute("data-label", label);
      button.textContent = button.getAttribute("data-copied") ?? "Copied";
      setTimeout(() => (button.textContent = label), 2000);
    } catch {
      // Pages served over plain HTTP have no clipboard.
      const area = document.createElement("textarea");
      Object.assign(area, { value: code, rows: 4, readOnly: true, ariaLabel: "Embed code" });
      button.parentElement?.querySelector("textarea")?.remove();
      button.parentElement?.append(area);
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
    const all = frames();
    /** @param {MutationRecord} change */
    const matters = ({ type, target }) =>
      target instanceof HTMLIFrameElement
        ? !told.has(target)
        : type === "childList" || target instanceof HTMLLinkElement ||
          all.some((frame) => target.contains(frame));
    if (changes.some(matters)) update();
  }).observe(document, { subtree: true, childList: true, attributes: true });
  system.addEventListener("change", update);
  document.addEventListener("transitionend", ({ propertyName }) => {
    if (propertyName === "color") update();
  });
  addEventListener("beforeprint", () => frames().forEach((frame) => (frame.loading = "eager")));
  update();
})();
