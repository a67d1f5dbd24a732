/** Finds findings by name, synonym or abbreviation, their own or an ancestor's. */

export interface Entry {
  id: string;
  /** Its name first, then its synonyms. */
  terms: string[];
  /** Its ancestors' names and synonyms. */
  context: string[];
}

/** Letter case, accents, punctuation and British or American spelling make no difference. */
function wordsOf(text: string): string[] {
  const plain = text
    .normalize("NFD")
    .replace(/\p{M}|['’]/gu, "")
    .toLowerCase();
  return plain
    .replace(/[ao]e/g, "e")
    .replace(/(?<=\p{L}{2})our/gu, "or")
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean);
}

// Half-way through "haem" or "oed", the vowel that spelling drops has no "e" after it yet.
const begins = (word: string, part: string) =>
  word.startsWith(part) ||
  (part.length > 1 && word.startsWith(part.replace(/[ao]$/, "e").replace(/ou$/, "or")));

export class Search {
  private readonly entries;

  constructor(entries: Entry[]) {
    this.entries = entries.map(({ id, terms, context }) => {
      const own = terms.map(wordsOf);
      const initials = own[0].length > 2 ? [own[0].map((word) => word[0]).join("")] : [];
      const words = [...own.flat(), ...initials];
      const phrases = own.map((term) => term.join(" "));
      return { id, phrases, name: own[0], words, all: [...words, ...context.flatMap(wordsOf)] };
    });
  }

  /** Ids, best first. Equally good ones keep the tree's order. */
  find(query: string): string[] {
    const parts = wordsOf(query);
    const phrase = parts.join(" ");
    const whole = (words: string[]) => parts.every((part) => words.includes(part));
    const begun = (words: string[]) => parts.every((part) => words.some((w) => begins(w, part)));
    const within = (words: string[]) => parts.every((part) => words.some((w) => w.includes(part)));
    const ranked = this.entries.map(({ id, phrases, name, words, all }) => {
      const tests = [
        () => phrases[0] === phrase,
        () => phrases.includes(phrase),
        () => whole(name),
        () => whole(words),
        () => whole(all) && phrase.length > 2,
        () => begun(name),
        () => begun(words),
        () => begun(all),
        () => phrase.length > 2 && within(words),
      ];
      return { id, rank: parts.length ? tests.findIndex((test) => test()) : -1 };
    });
    return ranked
      .filter(({ rank }) => rank >= 0)
      .sort((a, b) => a.rank - b.rank)
      .map(({ id }) => id);
  }
}
