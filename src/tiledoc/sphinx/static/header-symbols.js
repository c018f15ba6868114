// Searches the headers' symbols by name, file, brief and PTX instruction, in place of Sphinx's
// object search, which knows nothing of "::" and escapes a template's brackets twice.
(() => {
  if (typeof Search === "undefined") return;
  const sphinxSearch = Search.performObjectSearch;
  // Sphinx escapes a result's title itself from version 9 on.
  /** @param {string} text */
  const forDisplay = (text) =>
    typeof _escapeHTML === "function" ? text : text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  /** By page and anchor, a symbol's brief and its instructions.
   * @type {Record<string, Record<string, string[]>>} */
  const briefs = Reflect.get(window, "tiledocHeaderBriefs");
  /** @type {Record<string, string>} */
  const ENTITIES = { lt: "<", gt: ">", amp: "&", quot: '"', "#x27": "'" };
  /** @typedef {ReturnType<typeof takeSymbols>[number]} Found */
  /** @type {Found[] | undefined} */
  let symbols;

  /** The name without its scopes, its template arguments and its parameters. @param {string} name */
  function ownName(name) {
    let bare = name.replace(/\(.*/, "");
    while (/<[^<>]*>/.test(bare)) bare = bare.replace(/<[^<>]*>/g, "");
    return bare.split(/::|\//).pop() ?? bare;
  }

  /** Takes the headers' objects out of Sphinx's index, and keeps them here. */
  function takeSymbols() {
    const { objects, objnames, docnames, titles, filenames } = Search._index;
    /** @param {[number, number, ...unknown[]]} object */
    const isOurs = ([, type]) => objnames[type][0] === "header";
    return Object.entries(objects).flatMap(([prefix, found]) => {
      objects[prefix] = found.filter((object) => !isOurs(object));
      return found.filter(isOurs).map(([page, type, priority, short, rest]) => {
        const escaped = prefix ? `${prefix}.${rest}` : rest;
        const name = escaped.replace(/&(lt|gt|amp|quot|#x27);/g, (_, entity) => ENTITIES[entity]);
        const kind = objnames[type][1];
        const anchor = kind === "file" ? "" : short || name;
        const [brief = "", ptx = ""] = briefs[docnames[page]]?.[anchor] ?? [];
        const where = kind === "file" ? "header" : `${kind} in ${titles[page]}`;
        const about = brief ? `${where}: ${brief.replace(/\.$/, "")}` : where;
        const shown = [forDisplay(name), anchor && `#${anchor}`, forDisplay(about)];
        const words = `${name} ${about} ${ptx}`.toLowerCase();
        /** @param {number} score */
        const result = (score) => [docnames[page], ...shown, score, filenames[page], "object"];
        return { name, own: ownName(name), kind, priority, words, result };
      });
    });
  }

  /** @param {Found} symbol @param {string[]} terms @param {string} query */
  function score({ name, own, kind, priority, words }, terms, query) {
    const lower = own.toLowerCase();
    if (!terms.every((term) => words.includes(term))) return 0;
    if (!terms.some((term) => name.toLowerCase().includes(term))) return 0;
    const rank = (2 - priority) * 2 + (kind === "class" ? 1 : 0);
    if (!terms.includes(lower)) return terms.some((term) => lower.includes(term)) ? 5 + rank : 1;
    // A word in lower case may as well be a topic. Any other spelling was meant as this name.
    const spelt = splitQuery(query).includes(own) && /[A-Z_:]/.test(query);
    return (spelt ? 110 : 10) + rank;
  }

  Search.performObjectSearch = (term, objectTerms) => {
    symbols ??= takeSymbols();
    const terms = [...objectTerms];
    const results = sphinxSearch(term, objectTerms);
    if (term !== terms[0]) return results;
    const query = new URLSearchParams(location.search).get("q") ?? "";
    const scored = symbols.map((symbol) => ({ symbol, points: score(symbol, terms, query) }));
    // Sphinx passes the results as arguments, so their number has to stay modest.
    const best = scored.filter(({ points }) => points).sort((a, b) => b.points - a.points).slice(0, 500);
    return [...results, ...best.map(({ symbol, points }) => symbol.result(points))];
  };
})();
