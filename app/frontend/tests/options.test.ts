import { expect, test } from "vitest";
import { numbersOf } from "../src/questions/option-numbers";

const named = (...names: string[]) => numbersOf(names.map((name) => ({ name, value: name })));

test("a scale is answered with its own digits", () => {
  expect(named("0", "1", "2")).toEqual(["0", "1", "2"]);
  expect(named("Grade 2", "Grade 3: thick")).toEqual(["2", "3"]);
  const valued = ["None", "Thin"].map((name, at) => ({ name, value: `${at}` }));
  expect(numbersOf(valued)).toEqual(["0", "1"]);
});

test("other options are counted from 1", () => {
  expect(named("M2", "M1", "A1")).toEqual(["1", "2", "3"]);
  expect(named("2a", "2b")).toEqual(["1", "2"]);
  expect(named("0.5 mm", "10 mm")).toEqual(["1", "2"]);
  expect(named(...Array.from({ length: 11 }, (_, at) => `${at}`))).toEqual(
    Array.from({ length: 11 }, (_, at) => `${at}`.padStart(2, "0")),
  );
});
