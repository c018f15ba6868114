// Embed code is pasted into other sites, so its addresses must be absolute. Only a browser knows
// where a site that was built without html_baseurl has been put.
for (const token of document.querySelectorAll(".tiledoc-embed-code .s")) {
  if (token.previousElementSibling?.previousElementSibling?.textContent !== "src") continue;
  token.textContent = `"${new URL(token.textContent.slice(1, -1), document.baseURI)}"`;
}
