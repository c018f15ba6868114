// Loads a profile's SASS when its heading is opened, and scrolls to the slowest instruction.
// A variant's profile may join the page later, and the event does not bubble, so it is captured.
document.addEventListener("toggle", ({ target: holder }) => {
  if (!(holder instanceof HTMLDetailsElement) || !holder.dataset.sass || !holder.open) return;
  const listing = holder.querySelector(".tiledoc-sass");
  if (!(listing instanceof HTMLElement) || listing.querySelector(".tiledoc-line")) return;
  // Unlike a fetch, a script also loads from file://.
  const script = document.createElement("script");
  script.src = holder.dataset.sass;
  script.addEventListener("listing", (event) => {
    listing.innerHTML = /** @type {CustomEvent<string>} */ (event).detail;
    const worst = listing.querySelector(".tiledoc-worst");
    if (worst instanceof HTMLElement) listing.scrollTop = worst.offsetTop - listing.clientHeight / 2;
  });
  script.addEventListener("error", () => {
    listing.textContent = "The SASS could not be loaded.";
  });
  document.head.append(script);
}, true);
