/** Decodes the `gradient-zstd` slices of docs/formats.md. */

import { decompress } from "fzstd";
import type { Api } from "../api";

/** Rescaled values of one slice, row by row. They are Int16 whenever that is exact. */
export type Values = Int16Array | Float32Array;

function decodePixels(bytes: Uint8Array, index: Api.IndexRecord) {
  const { rows, columns } = index.geometry;
  const count = rows * columns;
  const wide = index.dtype === "float32";
  const planes = decompress(bytes);
  if (planes.length !== count * (wide ? 4 : 2)) throw new Error("A slice is damaged.");
  const words = wide ? new Uint32Array(count) : new Uint16Array(count);
  for (let row = 0, at = 0; row < rows; row++) {
    for (let sum = 0, end = at + columns; at < end; at++) {
      let word = planes[at] | (planes[count + at] << 8);
      if (wide) word |= (planes[2 * count + at] << 16) | (planes[3 * count + at] << 24);
      sum = (sum + ((word >>> 1) ^ -(word & 1))) | 0;
      words[at] = row ? sum + words[at - columns] : sum;
    }
  }
  if (wide) return new Float32Array(words.buffer);
  return index.dtype === "int16" ? new Int16Array(words.buffer) : words;
}

/** Padding becomes `outside`, so that a reformat or a slab never blends it into tissue. */
export function decodeSlice(
  bytes: Uint8Array,
  index: Api.IndexRecord,
  slice: number,
  outside: number,
) {
  const pixels = decodePixels(bytes, index);
  const [slope, intercept] = [index.slopes[slice], index.intercepts[slice]];
  const padding = index.padding ?? Number.NaN;
  const rescale = (values: Values) => {
    for (let at = 0; at < values.length; at++) {
      const value = pixels[at] === padding ? outside : pixels[at] * slope + intercept;
      values[at] = Number.isFinite(value) ? value : outside;
      if (values[at] !== value && values instanceof Int16Array) return undefined;
    }
    return values;
  };
  return (
    rescale(new Int16Array(pixels.length)) ?? (rescale(new Float32Array(pixels.length)) as Values)
  );
}
