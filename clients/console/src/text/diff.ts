export type LineKind = "plain" | "added" | "removed" | "hunk" | "file";

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

/**
 * Says what each line of a text is. Only lines that a hunk's header counts are changes, so a
 * command that follows a diff is not coloured as part of it, nor a removed `-- x` as a file.
 */
export function lineKinds(lines: string[]): LineKind[] {
  let [before, after] = [0, 0];
  return lines.map((line, index) => {
    const hunk = HUNK.exec(line);
    if (hunk) {
      [before, after] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
      return "hunk";
    }
    if (line.startsWith("-") && before > 0) {
      before--;
      return "removed";
    }
    if (line.startsWith("+") && after > 0) {
      after--;
      return "added";
    }
    if (line === "" || line.startsWith(" ")) [before, after] = [before - 1, after - 1];
    else if (!line.startsWith("\\")) [before, after] = [0, 0];
    const toHunk = line.startsWith("--- ") ? 2 : line.startsWith("+++ ") ? 1 : 0;
    return toHunk && HUNK.test(lines[index + toHunk] ?? "") ? "file" : "plain";
  });
}

export function countChanges(patch: string): { added: number; removed: number } {
  const kinds = lineKinds(patch.split("\n"));
  const count = (kind: LineKind) => kinds.filter((each) => each === kind).length;
  return { added: count("added"), removed: count("removed") };
}
