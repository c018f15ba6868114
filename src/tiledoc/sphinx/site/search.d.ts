// What Sphinx's search page defines, for the type checker.
declare const Search: {
  _index: {
    docnames: string[];
    titles: string[];
    filenames: string[];
    objects: Record<string, [number, number, number, string, string][]>;
    objnames: Record<number, string[]>;
  };
  _performSearch?: (query: string, ...terms: Set<string>[]) => any[];
  performObjectSearch: (name: string, terms: Set<string>) => any[];
};
declare const Stemmer: new () => { stemWord(word: string): string };
declare const splitQuery: (query: string) => string[];
declare const _escapeHTML: ((text: string) => string) | undefined;
declare const stopwords: Iterable<string>;
