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
const DENIALS = new Set(wordsOf("no not nil without negative"));
/** A term means the same without these. */
const FILLERS = new Set(wordsOf("brain cerebral intracranial head pattern sign of a an the"));

const isOptional = (part: string) =>
  [SIDES, OPTIONAL, FILLERS].some((words) => words.has(part)) || /^\d/.test(part);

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
/** For each of the tree's words that a typed word fits, surest first: the place in `FITS`. */
type Fit = Map<string, number>;

const isIn = (term: Term, fit: Fit) => term.some((word) => fit.has(word));

/** A name's initials are less sure than the beginning of a word, and surer than its middle. */
const INITIALS = 1.5;

function indexed({ id, terms, context }: Entry) {
  const [own, family] = [terms.map(wordsOf), context.map(wordsOf)];
  const initials = own[0].length > 2 ? own[0].map((word) => word[0]).join("") : "";
  return { id, own, family, initials, phrases: own.map((term) => term.join(" ")) };
}
type Indexed = ReturnType<typeof indexed>;

export class Search {
  private readonly entries;
  private readonly holders = new Map<string, Set<Indexed>>();
  private readonly words;

  constructor(entries: Entry[]) {
    this.entries = entries.map(indexed);
    for (const entry of this.entries) {
      for (const word of [...entry.own, ...entry.family].flat()) {
        this.holders.set(word, (this.holders.get(word) ?? new Set<Indexed>()).add(entry));
      }
    }
    this.words = [...this.holders.keys()].map((word) => ({ word, meaning: meaningOf(word) }));
  }

  /** Ids, best first. Equally good ones keep the tree's order. */
  find(query: string): string[] {
    const parts = wordsOf(query);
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
        let [typed, rest] = [0, 0];
        for (const word of term) {
          if (fits.some((fit) => fit.has(word))) typed++;
          else if (!FILLERS.has(word)) rest++;
        }
        return Math.max(best, typed / (typed + rest));
      }, 0);

    const doubts = this.holdingAll(required);
    const ranked = this.entries.flatMap((entry) => {
      const { id, own, family, initials, phrases } = entry;
      const doubt = doubts.get(entry) ?? (phrase && initials === phrase ? INITIALS : undefined);
      if (doubt === undefined) return [];
      const [itself, kind] = [closeness(own), closeness(family)];
      const inOwn = (fit: Fit) => own.some((term) => isIn(term, fit));
      const merits = [
        +(phrases.includes(phrase) || phrases.includes(sideless)),
        -doubt,
        itself > 0 ? optional.filter(inOwn).length : 0,
        Math.max(itself, kind),
        +(kind > 0),
        +(itself === 1),
        +(itself > 0),
        +required.every((fit) => isIn(own[0], fit)),
        required.filter(inOwn).length,
      ];
      return { id, merits };
    });
    ranked.sort((a, b) => {
      const at = a.merits.findIndex((merit, i) => merit !== b.merits[i]);
      return at < 0 ? 0 : b.merits[at] - a.merits[at];
    });
    return ranked.map(({ id }) => id);
  }

  /** For a query that finds nothing: those with some of its words. A rarer word counts for more. */
  nearest(query: string): string[] {
    const parts = wordsOf(query);
    if (parts.some((part) => DENIALS.has(part))) return [];
    const words = [...new Set(parts)].filter((part) => part.length > 2 && !isOptional(part));
    const scores = new Map<string, number>();
    for (const found of words.map((word) => this.find(word))) {
      const rarity = Math.log(1 + this.entries.length / found.length);
      for (const [place, id] of found.entries())
        scores.set(id, (scores.get(id) ?? 0) + rarity + 1 / (1 + place));
    }
    return [...scores].sort((a, b) => b[1] - a[1]).map(([id]) => id);
  }

  /** The entries that every fit reaches, each with the least sure way that this needed. */
  private holdingAll(fits: Fit[]): Map<Indexed, number> {
    let found: Map<Indexed, number> | undefined;
    for (const fit of fits) {
      const kept = new Map<Indexed, number>();
      for (const [word, way] of fit) {
        for (const entry of this.holders.get(word) ?? []) {
          const before = found ? found.get(entry) : 0;
          if (before !== undefined && !kept.has(entry)) kept.set(entry, Math.max(way, before));
        }
      }
      found = kept;
    }
    return found ?? new Map();
  }

  private fitOf(part: string, ways: typeof FITS): Fit {
    const fit: Fit = new Map();
    for (const [at, way] of ways.entries()) {
      // A word that is understood is no part of a longer one, and no slip of the fingers.
      if (at > 1 && fit.size) break;
      const fits = way(part);
      for (const { word, meaning } of this.words) {
        if (fits(word, meaning) && !fit.has(word)) fit.set(word, at);
      }
    }
    return fit;
  }
}
