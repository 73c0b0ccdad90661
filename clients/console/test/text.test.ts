import assert from "node:assert/strict";
import { test } from "node:test";
import { countChanges, lineKinds } from "../src/text/diff.ts";
import { excerpt, hasHidden, parts } from "../src/text/visible.ts";

const shown = (text: string, exact = true) =>
  parts(text, exact)
    .map((part) => part.text)
    .join("");

test("an action spells out whatever is blank, invisible or reorders", () => {
  for (const code of [
    0, 0x1b, 0x7f, 0x85, 0xa0, 0xad, 0x200b, 0x200d, 0x2028, 0x202e, 0x2066, 0x2800, 0x3164, 0xfe0f,
    0xfeff, 0xe0041,
  ]) {
    const spelt = `\\u{${code.toString(16).toUpperCase()}}`;
    assert.equal(shown(`a${String.fromCodePoint(code)}b`), `a${spelt}b`);
  }
  assert.equal(shown("safe\rrm"), "safe\\rrm");
  assert.equal(hasHidden("grep -r 'naïve 日本' .\n\tdone"), false);
});

test("prose keeps its joiners and line ends, and not its overrides", () => {
  assert.equal(shown("👩‍💻\u00a0ok\r\n", false), "👩‍💻\u00a0ok\r\n");
  assert.equal(shown("a\u202eb", false), "a\\u{202E}b");
  assert.equal(excerpt("a\n\u202eb and more", 4), "a \\u{202E}b…");
});

test("a tower of combining marks is cut down", () => {
  assert.equal(shown(`e${"\u0301".repeat(5)}`), `e${"\u0301".repeat(3)}\\u{301}\\u{301}`);
});

test("any number of invisible characters makes few parts, and loses none", () => {
  const text = "a\u200b".repeat(20_000);
  assert.ok(parts(text, true).length < 1100);
  assert.equal(shown(text), "a\\u{200B}".repeat(20_000));
});

test("only the lines that a hunk counts are changes", () => {
  const lines = ["--- a", "+++ a", "@@ -1,2 +1,2 @@", " same", "--- a comment", "+new", "-rf /"];
  assert.deepEqual(lineKinds(lines), [
    "file",
    "file",
    "hunk",
    "plain",
    "removed",
    "added",
    "plain",
  ]);
  assert.deepEqual(lineKinds(["rm \\", "-rf", "+x"]), ["plain", "plain", "plain"]);
  assert.deepEqual(countChanges("@@ -0,0 +1,2 @@\n+a\n+b\n@@ -9 +10,0 @@\n-c"), {
    added: 2,
    removed: 1,
  });
});
