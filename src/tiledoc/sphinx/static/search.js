// Ranks a site's sections for Sphinx's search page. The section that teaches a term comes first,
// then its entry in the instruction reference. Whatever else Sphinx found follows ours.
(() => {
  /**
   * @typedef {object} Section
   * @property {string} page
   * @property {string} anchor Empty for the section that has the page's title.
   * @property {string} title
   * @property {string} prose
   * @property {string} code
   * @property {string[]} literals Its inline code.
   * @property {string[]} keywords The terms that its author marked as taught here.
   * @property {string[]} defines The instructions whose entry it is.
   * @property {string[]} compiled The instructions that its kernels compile to.
   *
   * @typedef {object} Entry
   * @property {string} page
   * @property {string} anchor
   * @property {string} summary
   * @property {{page: string, anchor: string, discussed: boolean} | null} example
   *   The first section under its "Used in", and whether that page's text names the instruction.
   *
   * @typedef {{sections: Section[], entries: Record<string, Entry>}} Index In reading order.
   * @typedef {[string, string, string, string | null, number, string, string]} Result
   *   Sphinx's own form: page, title, anchor, description, score, file and kind.
   * @typedef {{title: number, prose: number, code: number}} Counts
   */
  /** @type {Index} */
  const { sections, entries } = Reflect.get(window, "TILEDOC_SECTIONS");
  const MAX_SECTIONS = 30;
  const MAX_EXCERPT = 200;
  const MAX_FROM_ONE_PAGE = 3;
  /** This outweighs all else that a section can score for a word. */
  const KEYWORD_SCORE = 100;
  const MNEMONIC = /[a-z]\w*(?:(?:\.|::)\w+)*/g;
  const pages = [...new Set(sections.map(({ page }) => page))];
  const referencePages = new Set(Object.values(entries).map(({ page }) => page));
  /** Sphinx 8 lists these in an array, and Sphinx 9 in a set. */
  const ignored = new Set(stopwords);
  const stemmer = new Stemmer();
  /** @type {Map<string, string>} */
  const stems = new Map();

  /** "Specialised" and "specialization" have one stem. @param {string} word */
  function stem(word) {
    if (!stems.has(word)) {
      stems.set(word, stemmer.stemWord(word.replace(/(?<=\w{3})is(?=e[ds]?$|ing$|ations?$)/, "iz")));
    }
    return stems.get(word) ?? word;
  }

  /** @type {Map<string, string[]>} */
  const stemmed = new Map();

  /** The stems of a text, which are worked out once. @param {string} text */
  function words(text) {
    const found = stemmed.get(text) ?? (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).map(stem);
    stemmed.set(text, found);
    return found;
  }

  /** The longest name of an entry that is `mnemonic` less some modifiers. @param {string} mnemonic */
  function entryName(mnemonic) {
    while (mnemonic && !Object.hasOwn(entries, mnemonic)) {
      mnemonic = mnemonic.slice(0, Math.max(mnemonic.lastIndexOf("."), mnemonic.lastIndexOf("::"), 0));
    }
    return mnemonic;
  }

  /** @param {Section} section @param {(text: string) => number} count @returns {Counts} */
  const counted = (section, count) => ({
    title: count(section.title),
    prose: count(section.prose),
    code: count(section.code),
  });

  /** How often each section has these stems in a row. @param {string[]} phrase */
  function occurrences(phrase, unfinished = false) {
    /** @param {string} text */
    const count = (text) => {
      // Stemming every section would be slow, and a stem mostly starts as its word does.
      if (!text.toLowerCase().includes(phrase[0].slice(0, Math.max(1, phrase[0].length - 3)))) return 0;
      /** @type {(word: string | undefined, wanted: string) => boolean | undefined} */
      const fits = (word, wanted) => (unfinished ? word?.startsWith(wanted) : word === wanted);
      return words(text).filter((_, at, all) => phrase.every((part, i) => fits(all[at + i], part))).length;
    };
    return sections.map((section) => counted(section, count));
  }

  /** How often each section names an instruction. A bare opcode stands for its family. @param {string} name */
  function mentions(name) {
    /** @param {string} mnemonic */
    const fits = (mnemonic) => (name.includes(".") ? entryName(mnemonic) : mnemonic.split(".")[0]) === name;
    /** @param {string} text */
    const count = (text) => (text.toLowerCase().match(MNEMONIC) ?? []).filter(fits).length;
    return sections.map((section) => ({
      ...counted(section, count),
      // In running text, "add" and "max" are only words.
      prose: count(section.literals.join(" ")),
      code: count(section.code) + section.compiled.filter(fits).length,
    }));
  }

  /**
   * What one term adds to each section's score. Repeats count for less and less. A site teaches
   * a term on the first page that deals with it at length, and later pages only use it.
   * @param {Counts[]} found
   */
  function weigh(found) {
    const amounts = found.map(({ title, prose, code }) => 2 * title + prose + Math.min(code, 4) / 4);
    const totals = new Map(pages.map((page) => [page, 0]));
    sections.forEach(({ page }, i) => totals.set(page, (totals.get(page) ?? 0) + amounts[i]));
    const lessons = [...totals].filter(([page]) => !referencePages.has(page));
    const enough = Math.max(3, 0.4 * Math.max(...lessons.map(([, total]) => total)));
    const teacher = lessons.find(([, total]) => total >= enough)?.[0];
    return found.map(({ title }, i) => {
      const { page, anchor } = sections[i];
      if (!amounts[i]) return 0;
      const heading = title ? (anchor ? 1.5 : 2 + 2.5 / words(sections[i].title).length) : 0;
      const support = 0.6 * Math.log2(1 + (totals.get(page) ?? 0)) + (page === teacher ? 2.5 : 0);
      return (3 * amounts[i]) / (amounts[i] + 2) + heading + support;
    });
  }

  /** Each section's score for the words of a query. @param {string} query */
  function textScores(query) {
    const required = words(query.replace(/\p{L}+/gu, (word) => (ignored.has(word) ? "" : word)));
    const marked = sections.map(({ keywords }) =>
      keywords.map(words).filter((keyword) => keyword.every((word) => required.includes(word))).flat());
    const terms = required.map((word) => {
      const whole = weigh(occurrences([word]));
      const scores = whole.some(Boolean) ? whole : weigh(occurrences([word], true));
      return scores.map((score, i) => score + (marked[i].includes(word) ? KEYWORD_SCORE : 0));
    });
    const phrase = required.length > 1 ? weigh(occurrences(words(query))) : [];
    const matched = sections.map((_, i) => terms.filter((term) => term[i]).length);
    // A question has words that no section has. Then the sections with most of them will do.
    const needed = Math.max(Math.floor(terms.length / 2) + 1, ...matched);
    return sections.map((_, i) =>
      matched[i] < needed ? 0 : terms.reduce((sum, term) => sum + term[i], 0) / needed + (phrase[i] ?? 0));
  }

  /** The sections that match, best first. @param {string} query @param {string} instruction */
  function rank(query, instruction) {
    const text = textScores(query);
    const counts = instruction ? mentions(instruction) : [];
    const named = instruction ? weigh(counts) : [];
    const example = instruction ? entries[instruction].example : null;
    return sections
      .map((section, i) => {
        const early = 1 - (0.3 * pages.indexOf(section.page)) / pages.length;
        if (!instruction) return { section, score: text[i] * early, teaches: true };
        const onItsPage = section.page === example?.page;
        const isExample = onItsPage && section.anchor === example?.anchor;
        const shown = named[i] && onItsPage ? 8 + (isExample ? 1.5 : 0) : 0;
        // Nearly every kernel compiles to mov, and that does not make its section a lesson on mov.
        const teaches = onItsPage ? example?.discussed : counts[i].prose && section.compiled.length;
        const marked = section.keywords.some((keyword) => keyword.toLowerCase() === instruction);
        const score = marked ? KEYWORD_SCORE : (named[i] + shown + Math.min(text[i], 15) / 5) * early;
        return { section, score, teaches: teaches || marked };
      })
      .filter(({ score }) => score)
      .sort((a, b) => b.score - a.score);
  }

  /** The sentence that has most of a query's words. @param {string} prose @param {string} query */
  function excerpt(prose, query) {
    const wanted = new Set(words(query));
    const sentences = prose.split(/\n|(?<=[.?!]) /);
    const hits = sentences.map((sentence) => new Set(words(sentence).filter((word) => wanted.has(word))).size);
    const best = sentences[hits.indexOf(Math.max(...hits))];
    return best.length > MAX_EXCERPT ? `${best.slice(0, MAX_EXCERPT).replace(/ \S*$/, "")} …` : best.replace(/\.$/, "");
  }

  /** @param {Section} section @param {string} query @param {string} instruction @returns {Result} */
  function result({ page, anchor, title, prose, defines }, query, instruction) {
    const { docnames, titles, filenames } = Search._index;
    const number = docnames.indexOf(page);
    if (defines.length) {
      const name = defines.includes(instruction) ? instruction : defines[0];
      const { anchor: id, summary } = entries[name];
      const about = `PTX instruction. ${summary}`.trim().replace(/\.$/, "");
      return [page, name, `#${id}`, about, 0, filenames[number], "object"];
    }
    const heading = anchor ? `${titles[number]} › ${title}` : title;
    // Sphinx downloads the page of each result that has no description.
    const about = excerpt(prose, query) || null;
    return [page, heading, anchor && `#${anchor}`, about, 0, filenames[number], anchor ? "title" : "text"];
  }

  /** @param {string} typed @param {Result[]} theirs Sphinx's results, best first. */
  function merge(typed, theirs) {
    const query = typed.trim().toLowerCase();
    const instruction = entryName(query.replace(/;$/, "").replace(/\s+/g, " "));
    const scored = rank(query, instruction);
    const ranked = scored.map(({ section }) => section);
    const entry = instruction
      ? sections.find(({ defines }) => defines.includes(instruction))
      : ranked.find(({ defines }) => defines.length);
    const lesson = scored.find(({ section, teaches }) => teaches && !referencePages.has(section.page))?.section;
    const rest = ranked
      .filter((section) => section !== lesson && section !== entry)
      .filter(({ page }, i, all) => all.slice(0, i).filter((s) => s.page === page).length < MAX_FROM_ONE_PAGE)
      .slice(0, MAX_SECTIONS);
    /** @param {(Section | undefined)[]} chosen */
    const results = (chosen) => chosen.flatMap((section) => (section ? [result(section, query, instruction)] : []));

    // These are the settings, functions and types whose name ends with the query.
    const objects = theirs.filter(([page, title, , , , , kind]) => kind === "object" && entries[title]?.page !== page);
    const exact = objects.filter(([, title]) => [".", "::"].some((dot) => (dot + title.toLowerCase()).endsWith(dot + query)));
    const isIdentifier = !instruction && /_|::|\w\.\w|[a-z][A-Z]/.test(typed);
    // A plain word that a C++ library also has as a name is more likely to be meant as a topic.
    const named = isIdentifier ? [...exact, ...objects] : exact.filter(([, title]) => !instruction && !title.includes("::"));
    const merged = [...named, ...results([lesson, entry]), ...exact, ...results(rest), ...theirs];
    // Drop only what is already listed: the same place, or a whole page after one of its sections.
    const listed = new Set();
    return merged.filter(([page, title, anchor, , , , kind]) => {
      const place = anchor ? `${page}${anchor} ${kind === "object" ? title : ""}` : page;
      const isNew = !listed.has(place);
      listed.add(place);
      if (kind !== "object") listed.add(page);
      return isNew;
    });
  }

  // A theme with a search of its own has no such function, and is left alone.
  if (typeof Search === "undefined" || !Search._performSearch) return;
  const original = Search._performSearch;
  // Sphinx shows the last result first.
  Search._performSearch = (query, ...terms) => merge(query, original(query, ...terms).reverse()).reverse();
})();
