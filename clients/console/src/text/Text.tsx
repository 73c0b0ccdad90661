/** Other people's text reaches the page only through these, and only as text nodes. */
import { useMemo } from "preact/hooks";
import { lineKinds } from "./diff.ts";
import { parts } from "./visible.ts";

/** With `exact`, as for a command or a path, even harmless invisible characters are spelt out. */
export function Text({ children, exact = false }: { children: string; exact?: boolean }) {
  const shown = parts(children, exact).map(({ text, escaped }) =>
    escaped ? <mark title="A character that would be invisible">{text}</mark> : text,
  );
  return <bdi class={exact ? "exact" : undefined}>{shown}</bdi>;
}

/** Past this, the rest is shown as one block, without numbers or colours. */
const MAX_LINES = 3000;

/** A command or a diff, whole: its lines wrap, and nothing is folded or scrolled out of sight. */
export function Code({ children, numbered = false }: { children: string; numbered?: boolean }) {
  const lines = useMemo(() => {
    const all = children.replace(/\n$/, "").split("\n");
    const shown = all.slice(0, MAX_LINES);
    const kinds = lineKinds(shown);
    if (all.length > MAX_LINES) shown.push(all.slice(MAX_LINES).join("\n"));
    return shown.map((line, index) => (
      <div class={`line ${kinds[index] ?? "plain"}`}>
        <Text exact>{line}</Text>
      </div>
    ));
  }, [children]);
  return <div class={numbered && lines.length > 1 ? "code numbered" : "code"}>{lines}</div>;
}
