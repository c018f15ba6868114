// A choice is the number of a bar or a point.
const REACH = 40;
const items = all("[data-detail]");

const choice = new Choice((chosen) => {
  items.forEach((item, index) => item.classList.toggle("cursor", index === chosen));
  if (chosen === null) say();
  else say(items[chosen].dataset.name, items[chosen].dataset.detail);
});

/** The nearest item within reach of the pointer, so that a finger need not hit a small marker. */
function find({ clientX: x, clientY: y }) {
  const distances = items.map((item) => {
    const { left, right, top, bottom } = item.getBoundingClientRect();
    return Math.hypot(x - clamp(x, left, right), y - clamp(y, top, bottom));
  });
  const least = Math.min(...distances);
  return least <= REACH ? distances.indexOf(least) : null;
}

explore(document.querySelector(".explored"), choice, find, (index, dx, dy) =>
  index === null ? 0 : clamp(index + dx + dy, 0, items.length - 1),
);
