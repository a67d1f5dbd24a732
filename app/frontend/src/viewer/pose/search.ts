/** Finds the parameters, in degrees and mm, at which a score is highest. */

/** `count` is how many samples to judge by. */
export type Score = (parameters: number[], count: number) => number;

const FEW = 2500;
const RIVALS = 4;
const MOST_MOVES = 30;

/** Steps each parameter while that helps, and then halves the step. */
function climb(score: Score, start: number[], count: number, step: number, least: number) {
  let best = { at: start, score: score(start, count) };
  for (let moves = 0; step >= least; ) {
    const before = best;
    for (const which of start.keys()) {
      for (const way of [step, -step]) {
        const at = best.at.with(which, best.at[which] + way);
        const tried = { at, score: score(at, count) };
        if (!(tried.score > best.score)) continue;
        best = tried;
        break;
      }
    }
    if (best === before || ++moves === MOST_MOVES) [step, moves] = [step / 2, 0];
  }
  return best;
}

/** The best few starts are followed roughly, and the winner closely. */
export function search(score: Score, starts: number[][]) {
  const byScore = (a: { score: number }, b: { score: number }) => b.score - a.score;
  const [winner] = starts
    .map((at) => ({ at, score: score(at, FEW) }))
    .sort(byScore)
    .slice(0, RIVALS)
    .map(({ at }) => climb(score, at, FEW, 8, 1))
    .sort(byScore);
  return climb(score, winner.at, Number.POSITIVE_INFINITY, 2, 0.1);
}

export const range = (from: number, to: number, step: number) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, n) => from + n * step);
