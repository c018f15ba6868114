// How far a page scrolls sideways, and what it refers to once its scripts have run.
async () => {
  /** @type {(selector: string) => any[]} */
  const all = (selector) => [...document.querySelectorAll(selector)];
  /** @param {string} address */
  const absolute = (address) => new URL(address, document.baseURI).href;
  // On a phone, Furo scrolls its content column and not the window.
  const overflow = () =>
    Math.max(...all("html, .content").map((box) => box.scrollWidth - box.clientWidth));
  const asLoaded = overflow();
  for (const tab of all(".sd-tab-set > input")) tab.checked = true;
  for (const details of all("article details")) details.open = true;
  // site.js rearranges a table in the frame after the one in which it appears.
  if (all("article .table-wrapper").length) {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  }
  return {
    cut: all("article .table-wrapper, .tiledoc-forms pre")
      .filter((box) => box.scrollWidth > box.clientWidth + 1)
      .map((box) => box.textContent.trim().slice(0, 40)),
    overflow: Math.max(asLoaded, overflow()),
    links: all("a[href]").map((link) => absolute(link.getAttribute("href"))),
    // Listings and lazy frames are requested only later.
    loads: all("[src], [data-src], link[href]").map((e) => absolute(e.src ?? e.dataset.src ?? e.href)),
  };
}
