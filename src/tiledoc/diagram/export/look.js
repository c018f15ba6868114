// The theme that a document says it has, and every colour in it.
() => [
  document.documentElement.dataset.theme ?? "",
  [...document.querySelectorAll("html, body, body *")]
    .map((element) => getComputedStyle(element))
    .map((style) => style.color + style.backgroundColor + style.fill)
    .join(),
];
