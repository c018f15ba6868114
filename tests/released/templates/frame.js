// The frame's half of the embedding protocol: take the parent's theme, and report our height.
// Runs in <head>, so that the theme is set before the first paint.
(() => {
  const root = document.documentElement;
  const framed = parent !== window;
  // In a frame this follows the iframe's color-scheme, which the host sets before we load.
  const system = matchMedia("(prefers-color-scheme: dark)");
  // On the same origin we can read that, and need not wait for the host's styles.
  let chosen = /^(light|dark)$/.exec(frameElement?.style.colorScheme ?? "")?.[0] ?? "";
  let reported = 0;

  function applyTheme() {
    const theme = chosen || (system.matches ? "dark" : "light");
    if (root.dataset.theme === theme) return;
    root.dataset.theme = theme;
    dispatchEvent(new Event("tiledoc:theme"));
  }

  /** @param {boolean} always Also when the height is the one last reported. */
  function report(always) {
    const box = document.body?.getBoundingClientRect();
    // In a closed tab there is no layout yet; the observer fires when there is.
    if (!box?.width || document.readyState === "loading") return;
    // The allowance keeps rounding noise at fractional zoom from adding a pixel.
    const height = Math.ceil(box.height - 0.05);
    if (height === reported && !always) return;
    reported = height;
    // The height is no secret, and a file:// or sandboxed parent has no origin to name.
    parent.postMessage({ type: "tirx-matrix-dataflow:height", height }, "*");
  }

  root.classList.add("js");
  applyTheme();
  system.addEventListener("change", applyTheme);
  if (!framed) return;

  root.classList.add("framed");
  // Any other frame may learn its color-scheme only after its first paint.
  root.classList.toggle("untold", !chosen);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.type !== "tirx-matrix-dataflow:theme") return;
    if (data.theme !== "light" && data.theme !== "dark") return;
    chosen = data.theme;
    applyTheme();
    root.classList.remove("untold");
    report(true);
  });
  addEventListener("DOMContentLoaded", () => {
    new ResizeObserver(() => report(false)).observe(document.body);
  });
  // Browsers pause observers in cross-origin frames that are out of view.
  addEventListener("load", () => report(false));
})();
