import type { Duration, Timestamp } from "@bufbuild/protobuf/wkt";
import type { Body, Usage } from "../api/protos.ts";

export const millis = (time?: Timestamp) => spanMillis(time);

export const spanMillis = (span?: Duration | Timestamp) =>
  span ? Number(span.seconds) * 1000 + span.nanos / 1e6 : 0;

const NUMBER = new Intl.NumberFormat("en");

export const number = (value: number | bigint) => NUMBER.format(value);

export const counted = (count: number | bigint, noun: string, plural = `${noun}s`) =>
  `${number(count)} ${Number(count) === 1 ? noun : plural}`;

/** An enum's value as the docs write it. A newer server may send one that is not known. */
export const word = (names: Record<number, string>, value: number) =>
  (names[value] ?? "unknown").toLowerCase().replaceAll("_", " ");

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** A length of time in its largest unit. */
export function age(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 2 * 86_400) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86_400)} days`;
}

/** The same, down to milliseconds. */
export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))} ms`;
  return ms < 59_950 ? `${(ms / 1000).toFixed(1)} s` : age(Math.max(ms, 60_000));
}

/** The local time, with the day unless that is today. */
export function clock(ms: number, exact = false): string {
  const date = new Date(ms);
  const fraction = exact ? `.${String(date.getMilliseconds()).padStart(3, "0")}` : "";
  const time = date.toTimeString().slice(0, 8) + fraction;
  const day = date.toDateString();
  return day === new Date().toDateString() ? time : `${day.slice(4, 10)}, ${time}`;
}

export function dollars(cost: number): string {
  if (cost > 0 && cost < 0.0005) return "<$0.001";
  return `$${cost.toFixed(cost > 0 && cost < 0.1 ? 3 : 2)}`;
}

/** A body as text. JSON is not reformatted, since parsing it would round large numbers. */
export function bodyText(body?: Body): string {
  const content = body?.content;
  if (content?.case === "data") return `(${counted(content.value.length, "byte")})`;
  if (content?.case === "message") {
    const { typeUrl, value } = content.value;
    return `(${typeUrl.split("/").at(-1)}, ${counted(value.length, "byte")})`;
  }
  return content?.value ?? "";
}

/** A session's name without its project, where that is the project of `beside`. */
export function shortName(name: string, beside: string): string {
  const project = beside.slice(0, beside.indexOf("/") + 1);
  return project && name.startsWith(project) ? name.slice(project.length) : name;
}

export function usageText(spent: Usage[]): string {
  const sum = (of: (usage: Usage) => number | bigint) =>
    spent.reduce((total, usage) => total + Number(of(usage)), 0);
  const read = sum((usage) => usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens);
  const [written, cost] = [sum((usage) => usage.outputTokens), sum((usage) => usage.cost)];
  return `${counted(read, "token")} in, ${number(written)} out${cost ? ` · ${dollars(cost)}` : ""}`;
}
