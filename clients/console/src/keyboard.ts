/** Shortcuts. They only move: no single key answers or changes anything. */
import { navigate, paths } from "./router.ts";

const PLACES: Record<string, string> = {
  i: paths.inbox,
  s: paths.sessions,
  r: paths.messages,
  m: paths.maintenance,
};

function step(by: number): void {
  const items = [...document.querySelectorAll<HTMLElement>("main [data-item]")];
  const here = items.findIndex((item) =>
    (item.closest("tr") ?? item).contains(document.activeElement),
  );
  items[Math.max(0, here + by)]?.focus();
}

export function startKeyboard(): void {
  let previous = "";
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target instanceof Element && target.closest("input, textarea, select, dialog")) return;
    const place = previous === "g" ? PLACES[key] : undefined;
    previous = key;
    if (place) navigate(place);
    else if (key === "?") navigate(paths.settings);
    else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
    else if (key === "/") document.querySelector<HTMLElement>("[data-slash]")?.focus();
    else return;
    event.preventDefault();
  });
}
