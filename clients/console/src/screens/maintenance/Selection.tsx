import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { number } from "../../text/format.ts";
import { useFirst } from "../../ui/layout.tsx";
import { propose, type Task, tasksDone } from "../../ui/Task.tsx";

interface Props<T> {
  items: T[];
  /** Bulk actions, by their labels. */
  actions: Record<string, (chosen: T[]) => Task>;
  children: (item: T) => ComponentChildren;
}

/** A list whose items an operator can choose and act on together. */
export function Selection<T extends { id: string }>({ items, actions, children }: Props<T>) {
  const [ids, setIds] = useState<ReadonlySet<string>>(new Set());
  const [shown, more] = useFirst(items, 20);
  useEffect(() => setIds(new Set()), [tasksDone.value]);
  const chosen = items.filter((item) => ids.has(item.id));
  const hasAll = chosen.length === items.length;

  function toggle(id: string) {
    const next = new Set(ids);
    if (!next.delete(id)) next.add(id);
    setIds(next);
  }

  return (
    <>
      {may.operate() && (
        <div class="buttons">
          <label class="check">
            <input
              type="checkbox"
              checked={hasAll}
              indeterminate={chosen.length > 0 && !hasAll}
              onChange={() => setIds(new Set(hasAll ? [] : items.map((item) => item.id)))}
            />
            Select all {number(items.length)}
          </label>
          <span class="push muted">{chosen.length > 0 && `${number(chosen.length)} selected`}</span>
          {Object.entries(actions).map(([label, task]) => (
            <button class="small" disabled={!chosen.length} onClick={() => propose(task(chosen))}>
              {label}
            </button>
          ))}
        </div>
      )}
      <ul class="rows">
        {shown.map((item) => (
          <li key={item.id}>
            {may.operate() && (
              <input
                type="checkbox"
                aria-label={`Select ${item.id}`}
                checked={ids.has(item.id)}
                onChange={() => toggle(item.id)}
              />
            )}
            {children(item)}
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}
