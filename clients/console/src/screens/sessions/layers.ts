export interface Place {
  column: number;
  row: number;
}

/** Lays a graph out from left to right. An edge that would close a cycle may point back. */
export function layers(edges: { from: string; to: string }[]): Map<string, Place> {
  const out = Map.groupBy(edges, (edge) => edge.from);
  const targets = new Set(edges.map((edge) => edge.to));
  const places = new Map<string, Place>();
  const finished: string[] = [];
  let rows = 0;

  // A node shares its row with its first new target, so that a chain is a straight line.
  function visit(node: string): void {
    if (places.has(node)) return;
    const row = rows;
    places.set(node, { column: 0, row });
    for (const edge of out.get(node) ?? []) visit(edge.to);
    if (rows === row) rows++;
    finished.push(node);
  }
  for (const node of out.keys()) if (!targets.has(node)) visit(node);
  for (const node of out.keys()) visit(node);

  const settled = new Set<string>();
  for (const node of finished.toReversed()) {
    settled.add(node);
    for (const { to } of out.get(node) ?? []) {
      const [here, there] = [places.get(node), places.get(to)];
      if (here && there && !settled.has(to)) there.column = Math.max(there.column, here.column + 1);
    }
  }
  return places;
}
