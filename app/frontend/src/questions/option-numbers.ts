/** The number that picks each option. */

const numberIn = (text: string) => /^(?:\p{L}+ )?(\d\d?)(?![\d.,])/u.exec(text)?.[1];

/** A scale keeps its own numbers, or pressing 2 on one that starts at 0 would give grade 1. */
export function numbersOf(options: { name: string; value: string }[]): string[] {
  const own = options.flatMap(({ name, value }) => numberIn(name) ?? numberIn(value) ?? []);
  const isScale = new Set(own.map(Number)).size === options.length;
  const numbers = isScale ? own : options.map((_, at) => `${at + 1}`);
  // All have as many digits as the longest, so that none is the start of another.
  const digits = Math.max(...numbers.map(({ length }) => length));
  return numbers.map((number) => number.padStart(digits, "0"));
}
