// What Sphinx's search page defines, for the type checker.
declare const Search: {
  _index: { docnames: string[]; titles: string[]; filenames: string[] };
  _performSearch?: (query: string, ...terms: Set<string>[]) => any[];
  performObjectSearch: (name: string, terms: Set<string>) => any[];
};
declare const Stemmer: new () => { stemWord(word: string): string };
declare const stopwords: Iterable<string>;
