/** Given one scan, it answers with its midline. Given two, with their alignment. */

import { findAlignment } from "./alignment";
import { bodyOf, type Scan } from "./body";
import { findMidline } from "./midline";

self.onmessage = ({ data: scans }: MessageEvent<Scan[]>) => {
  const [one, other] = scans.map(bodyOf);
  if (scans.length === 1) self.postMessage(one && findMidline(one));
  else self.postMessage(one && other && findAlignment(one, other));
};
