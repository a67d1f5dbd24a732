/** Finds findings by name, synonym or abbreviation, their own or an ancestor's.
 *
 * Enter ticks the first hit. So a finding that *is* what was typed comes before one that only
 * mentions it, and a word that is not understood, such as "no", matches nothing.
 */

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
    .replace(/#/g, " fracture ")
    .replace(/[ao]e/g, "e")
    .replace(/(?<=\p{L}{2})our/gu, "or")
    .replace(/(?<=\p{L}{4})iz/gu, "is")
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean);
}

// Half-way through "haem" or "oed", the vowel that spelling drops has no "e" after it yet.
const finished = (part: string) =>
  part.length > 1 ? part.replace(/[ao]$/, "e").replace(/ou$/, "or") : part;

const singular = (word: string) =>
  word.length > 3 ? word.replace(/ies$/, "y").replace(/(?<=[su]s)es$|(?<![siu])s$/, "") : word;

/** Words that radiologists use for one another. These lists are model-written. */
const ALIKE = [
  "haemorrhage haematoma bleed bleeding blood haemorrhagic hge",
  "infarct infarction stroke cva",
  "ischaemia ischaemic",
  "mass tumour neoplasm malignancy cancer",
  "metastasis metastases metastatic met",
  "fracture fractured fx",
  "chronic old remote",
  "acute recent new fresh",
  "calcification calcified calcific calcium",
  "air gas",
  "oedema swelling",
  "herniation hernia",
  "effacement effaced",
  "opacification opacified opacity",
  "thrombosis thrombus clot",
  "hyperdense dense",
  "cerebellar cerebellum",
  "ventricle ventricular",
  "sulcal sulci",
  "orbit orbital",
  "mandible mandibular",
  "lacune lacunar",
  "enlarged enlargement dilated",
  "normal nad unremarkable",
];
const SIDES = new Set(wordsOf("left right lt rt l r bilateral bilat b unilateral sided side"));
/** They say where, how large or how sure. A finding is better for having one, and need not. */
const OPTIONAL = new Set(
  wordsOf(`mm cm small large tiny trace thin big huge massive minor minimal mild moderate marked severe extensive
    focal multiple scattered possible probable likely suspected query known stable residual
    prior previous
    frontal parietal temporal occipital frontoparietal frontotemporal parietooccipital
    temporoparietal bifrontal fronto parieto temporo lobe upper lower convexity parafalcine
    tentorial territory region a an the of in with`),
);
/** A term means the same without these. */
const FILLERS = new Set(wordsOf("brain cerebral intracranial head pattern sign of a an the"));

const STANDS_FOR = new Map(
  ALIKE.map(wordsOf).flatMap((words) => words.map((word) => [word, words[0]] as const)),
);
const meaningOf = (word: string) =>
  STANDS_FOR.get(word) ?? STANDS_FOR.get(singular(word)) ?? singular(word);

/** One letter is wrong, missing or extra, or two have changed places. */
function isSlip(typed: string, word: string): boolean {
  let at = 0;
  while (at < typed.length && typed[at] === word[at]) at++;
  const [a, b] = [typed.slice(at), word.slice(at)];
  const swapped = a.length > 1 && a[1] + a[0] + a.slice(2) === b;
  return swapped || a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1);
}

/** The ways in which a typed word can stand for one of the tree's, from the surest. */
const FITS: ((part: string) => (word: string, meaning: string) => boolean)[] = [
  (part) => {
    const meant = meaningOf(part);
    return (_, meaning) => meaning === meant;
  },
  (part) => {
    const whole = finished(part);
    const begins = (word: string) => word.startsWith(part) || word.startsWith(whole);
    const alike = part.length > 3 ? [...STANDS_FOR].filter(([word]) => begins(word)) : [];
    return (word, meaning) => begins(word) || alike.some(([, meant]) => meant === meaning);
  },
  (part) => (word) => part.length > 2 && word.includes(part),
  (part) => (word) => part.length > 5 && isSlip(part, word),
];

type Term = string[];
/** For each of the tree's words that a typed word fits: the place in `FITS`. */
type Fit = Map<string, number>;

const isIn = (term: Term, fit: Fit) => term.some((word) => fit.has(word));

export class Search {
  private readonly entries;
  private readonly meanings = new Map<string, string>();

  constructor(entries: Entry[]) {
    this.entries = entries.map(({ id, terms, context }) => {
      const [own, family] = [terms.map(wordsOf), context.map(wordsOf)];
      const initials = own[0].length > 2 ? own[0].map((word) => word[0]).join("") : "";
      const words = [...new Set([...own.flat(), ...family.flat()])];
      for (const word of words) this.meanings.set(word, meaningOf(word));
      return { id, own, family, initials, words, phrases: own.map((term) => term.join(" ")) };
    });
  }

  /** Ids, best first. Equally good ones keep the tree's order. */
  find(query: string): string[] {
    const parts = wordsOf(query);
    const isOptional = (part: string) =>
      [SIDES, OPTIONAL, FILLERS].some((words) => words.has(part)) || /^\d/.test(part);
    const needed = parts.every(isOptional) ? parts : parts.filter((part) => !isOptional(part));
    const required = needed.map((part, at) =>
      // Once another word follows it, "no" is not the beginning of "non" or "nodule".
      this.fitOf(part, /^not?$/.test(part) && at + 1 < needed.length ? FITS.slice(0, 1) : FITS),
    );
    const optional = parts
      .filter((part) => !needed.includes(part) && part.length + +/\d/.test(part) > 1)
      .map((part) => this.fitOf(part, FITS.slice(0, 1)));
    const phrase = parts.join(" ");
    const sideless = parts.filter((part) => !SIDES.has(part)).join(" ");
    const fits = [...required, ...optional];

    /** The largest share of a term that was typed, among those that hold all that was needed. */
    const closeness = (terms: Term[]) =>
      terms.reduce((best, term) => {
        if (!required.every((fit) => isIn(term, fit))) return best;
        const typed = term.filter((word) => fits.some((fit) => fit.has(word)));
        const rest = term.filter((word) => !typed.includes(word) && !FILLERS.has(word));
        return Math.max(best, typed.length / (typed.length + rest.length));
      }, 0);

    const ranked = this.entries.flatMap(({ id, own, family, initials, words, phrases }) => {
      const doubt = (fit: Fit) =>
        words.reduce((least, word) => Math.min(least, fit.get(word) ?? 9), 9);
      const doubts = required.reduce((most, fit) => Math.max(most, doubt(fit)), 0);
      const isInitials = initials === phrase;
      if (!parts.length || (doubts === 9 && !isInitials)) return [];
      const [itself, kind] = [closeness(own), closeness(family)];
      const merits = [
        +(phrases.includes(phrase) || phrases.includes(sideless)),
        -Math.min(doubts, isInitials ? 1.5 : 9),
        optional.filter((fit) => own.some((term) => isIn(term, fit))).length * +(itself > 0),
        Math.max(itself, kind),
        +(kind > 0),
        +(itself === 1),
        +(itself > 0),
        +(closeness(own.slice(0, 1)) > 0),
        required.filter((fit) => own.some((term) => isIn(term, fit))).length,
      ];
      return { id, merits };
    });
    return ranked
      .sort((a, b) => b.merits.map((merit, at) => merit - a.merits[at]).find(Boolean) ?? 0)
      .map(({ id }) => id);
  }

  private fitOf(part: string, ways: typeof FITS): Fit {
    const tests = ways.map((way) => way(part));
    const fit: Fit = new Map();
    for (const [word, meaning] of this.meanings) {
      const way = tests.findIndex((test) => test(word, meaning));
      if (way >= 0) fit.set(word, way);
    }
    // A word that is understood is no part of a longer one, and no slip of the fingers.
    const least = Math.max(1, Math.min(...fit.values()));
    return new Map([...fit].filter(([, way]) => way <= least));
  }
}
