/** Spells out the characters that a browser would hide, or that would reorder or cover others. */

export interface Part {
  text: string;
  /** It stands for characters that cannot be shown. */
  escaped: boolean;
}

/** Controls, format characters, every blank but the space, and towers of combining marks. */
const HIDDEN = /(?:(?![ \n\t])[\p{C}\p{Z}\p{DI}\u2800\ufffc\u{1d159}])+|(?<=\p{M}{3})\p{M}+/gu;

/** Prose needs joiners, variation selectors and a few spaces, and none of them reorders a line. */
const HIDDEN_IN_PROSE =
  /(?:(?![\n\t\u200c\u200d]|\r\n)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}])+|(?<=\p{M}{4})\p{M}+/gu;

const MAX_PARTS = 1000;

function spell(characters: string): string {
  return Array.from(characters, (character) => {
    if (character === "\r") return "\\r";
    return `\\u{${character.codePointAt(0)?.toString(16).toUpperCase()}}`;
  }).join("");
}

/** Splits text into what is safe to show and what had to be spelt out. Nothing is left out. */
export function parts(text: string, exact: boolean): Part[] {
  if (!/[^ -~\n]/.test(text)) return [{ text, escaped: false }];
  const pattern = exact ? HIDDEN : HIDDEN_IN_PROSE;
  const found: Part[] = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    if (found.length >= MAX_PARTS) break;
    found.push({ text: text.slice(end, match.index), escaped: false });
    found.push({ text: spell(match[0]), escaped: true });
    end = match.index + match[0].length;
  }
  found.push({ text: text.slice(end).replace(pattern, spell), escaped: false });
  return found.filter((part) => part.text);
}

export const hasHidden = (text: string) => text.search(HIDDEN) >= 0;

/** The start of a text, on one line. */
export function excerpt(text: string, length: number): string {
  const start = text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
  return start.replaceAll(/\s+/g, " ").trim().replace(HIDDEN_IN_PROSE, spell);
}
