/** The origin's storage. Where the browser forbids it, values last as long as the page. */
const unsaved = new Map<string, string | null>();

export const storageKey = (name: string) => `turnwire.${name}`;

export function load(name: string): string | null {
  try {
    return unsaved.get(name) ?? localStorage.getItem(storageKey(name));
  } catch {
    return null;
  }
}

export function save(name: string, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(storageKey(name));
    else localStorage.setItem(storageKey(name), value);
  } catch {
    unsaved.set(name, value);
  }
}
