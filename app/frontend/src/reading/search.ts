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
const finished = (part: string) =>
  part.length > 1 ? part.replace(/[ao]$/, "e").replace(/ou$/, "or") : part;

/** With a space round each word, so that one search of the text tests them all. */
const spaced = (words: string[]) => ` ${[...new Set(words)].join(" ")} `;

export class Search {
  private readonly entries;

  constructor(entries: Entry[]) {
    this.entries = entries.map(({ id, terms, context }) => {
      const own = terms.map(wordsOf);
      const initials = own[0].length > 2 ? [own[0].map((word) => word[0]).join("")] : [];
      const words = [...own.flat(), ...initials];
      const phrases = own.map((term) => term.join(" "));
      const all = spaced([...words, ...context.flatMap(wordsOf)]);
      return { id, phrases, name: spaced(own[0]), words: spaced(words), all };
    });
  }

  /** Ids, best first. Equally good ones keep the tree's order. */
  find(query: string): string[] {
    const parts = wordsOf(query);
    const phrase = parts.join(" ");
    const has = (forms: (part: string) => string[]) => {
      const wanted = parts.map(forms);
      return (text: string) => wanted.every((any) => any.some((form) => text.includes(form)));
    };
    const whole = has((part) => [` ${part} `]);
    const begun = has((part) => [` ${part}`, ` ${finished(part)}`]);
    const within = has((part) => [part]);
    const tests: ((entry: (typeof this.entries)[number]) => boolean)[] = [
      ({ phrases }) => phrases[0] === phrase,
      ({ phrases }) => phrases.includes(phrase),
      ({ name }) => whole(name),
      ({ words }) => whole(words),
      ({ all }) => phrase.length > 2 && whole(all),
      ({ name }) => begun(name),
      ({ words }) => begun(words),
      ({ all }) => begun(all),
      ({ words }) => phrase.length > 2 && within(words),
    ];
    const ranked = this.entries.map((entry) => ({
      id: entry.id,
      rank: parts.length ? tests.findIndex((test) => test(entry)) : -1,
    }));
    return ranked
      .filter(({ rank }) => rank >= 0)
      .sort((a, b) => a.rank - b.rank)
      .map(({ id }) => id);
  }
}
