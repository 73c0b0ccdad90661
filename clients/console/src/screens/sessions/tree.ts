import type { Session } from "../../api/protos.ts";

export interface Row {
  session: Session;
  depth: number;
  hasChildren: boolean;
  /** False for a session that is shown only as the ancestor of a match. */
  matches: boolean;
}

/** Whether a session has every word of a search in its name, agent, folder, model or labels. */
export function searcher(search: string): (session: Session) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return () => true;
  return ({ name, agent, worktree, model, labels }) => {
    const pairs = Object.entries(labels).map((pair) => pair.join("="));
    const text = [name, agent, worktree, model, ...pairs].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

/** The matching sessions and their ancestors, each below its parent. */
export function rows(
  byName: ReadonlyMap<string, Session>,
  matches: (session: Session) => boolean,
  collapsed: ReadonlySet<string>,
): Row[] {
  const children = new Map<string, Session[]>();
  const placed = new Set<string>();
  for (const match of byName.values()) {
    let session = matches(match) ? match : undefined;
    while (session && !placed.has(session.name)) {
      placed.add(session.name);
      const parent = byName.get(session.parent);
      const siblings = children.get(parent?.name ?? "");
      if (siblings) siblings.push(session);
      else children.set(parent?.name ?? "", [session]);
      session = parent;
    }
  }
  const found: Row[] = [];
  const visit = (parent: string, depth: number) => {
    for (const session of children.get(parent)?.toSorted((a, b) => (a.name < b.name ? -1 : 1)) ??
      []) {
      found.push({
        session,
        depth,
        hasChildren: children.has(session.name),
        matches: matches(session),
      });
      if (!collapsed.has(session.name)) visit(session.name, depth + 1);
    }
  };
  visit("", 0);
  return found;
}
