// Goes to another variant's file without adding to the history, and tells the page around it.
(() => {
  const controls = /** @type {HTMLElement} */ (document.querySelector(".variants"));
  // A file that was downloaded has no others beside it.
  controls.classList.toggle("alone", !/\/_diagrams\/[^/]*$/.test(location.pathname));
  for (const link of controls.querySelectorAll("a")) {
    const { run, name } = link.dataset;
    // The address names the control that was used, which keeps the focus.
    if (link.ariaCurrent && location.hash === `#vary-${name}`) link.focus({ preventScroll: true });
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      if (link.ariaCurrent) return;
      // The choice is no secret, and a file:// or sandboxed parent has no origin to name.
      parent.postMessage({ type: "tiledoc:variant", run, name }, "*");
      location.replace(`${link.href}#vary-${name}`);
    });
  }
})();
