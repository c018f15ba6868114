// Loads a profile's SASS when its heading is opened, and scrolls to the slowest instruction.
for (const holder of document.querySelectorAll("details[data-sass]")) {
  const listing = holder.querySelector(".tiledoc-sass");
  if (!(holder instanceof HTMLDetailsElement) || !(listing instanceof HTMLElement)) continue;
  holder.addEventListener("toggle", () => {
    if (!holder.open || listing.querySelector(".tiledoc-line")) return;
    // Unlike a fetch, a script also loads from file://.
    const script = document.createElement("script");
    script.src = holder.dataset.sass ?? "";
    script.addEventListener("listing", (event) => {
      listing.innerHTML = /** @type {CustomEvent<string>} */ (event).detail;
      const worst = listing.querySelector(".tiledoc-worst");
      if (worst instanceof HTMLElement) listing.scrollTop = worst.offsetTop - listing.clientHeight / 2;
    });
    script.addEventListener("error", () => {
      listing.textContent = "The SASS could not be loaded.";
    });
    document.head.append(script);
  });
}
