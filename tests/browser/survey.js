// How far a page scrolls sideways, and what it refers to once its scripts have run.
() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const absolute = (address) => new URL(address, document.baseURI).href;
  // On a phone, Furo scrolls its content column and not the window.
  const overflow = () =>
    Math.max(...all("html, .content").map((box) => box.scrollWidth - box.clientWidth));
  const asLoaded = overflow();
  for (const tab of all(".sd-tab-set > input")) tab.checked = true;
  for (const details of all("article details")) details.open = true;
  return {
    overflow: Math.max(asLoaded, overflow()),
    links: all("a[href]").map((link) => absolute(link.getAttribute("href"))),
    // Listings and lazy frames are requested only later.
    loads: all("[src], [data-src], link[href]").map((e) => absolute(e.src ?? e.dataset.src ?? e.href)),
  };
}
