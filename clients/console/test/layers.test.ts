import assert from "node:assert/strict";
import { test } from "node:test";
import { layers } from "../src/screens/sessions/layers.ts";

function laidOut(...pairs: string[]): string[] {
  const edges = pairs.map(([from = "", to = ""]) => ({ from, to }));
  return [...layers(edges)].map(([node, { column, row }]) => `${node}${column}${row}`);
}

test("a session stands to the right of all that wait for it", () => {
  assert.deepEqual(laidOut("ac", "ab", "bc"), ["a00", "c20", "b11"]);
});

test("a cycle is laid out too", () => {
  assert.deepEqual(laidOut("ab", "bc", "ca"), ["a00", "b10", "c20"]);
});
