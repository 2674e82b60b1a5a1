import { type Incoming, mediaType } from "./exchange.ts";

interface MediaRange {
  type: string;
  weight: number;
}

/** The media types that a request accepts, the most wanted first. */
export function acceptedTypes(incoming: Incoming): string[] {
  const types = rangesOf(incoming)
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight)
    .map(({ type }) => type);
  // Callers do work for each type, such as reading the header again, so a repeated one is given once.
  return [...new Set(types)];
}

/** Whether a request accepts a stream of this type, and wants it at least as much as JSON. */
export function prefersStream(incoming: Incoming, type: string): boolean {
  const ranges = rangesOf(incoming);
  const weight = weightOf(ranges, type);
  return weight > 0 && weight >= weightOf(ranges, "application/json");
}

function rangesOf(incoming: Incoming): MediaRange[] {
  const header = incoming.header("accept") ?? "*/*";
  if (header === "*/*" || header === "application/json") return [{ type: header, weight: 1 }];
  return header.split(",")
    .map((entry) => ({ type: mediaType(entry), weight: Number(/;\s*q=([\d.]+)/i.exec(entry)?.[1] ?? 1) }));
}

/** The most specific range that covers a type gives its weight. */
function weightOf(ranges: MediaRange[], type: string): number {
  const named = (name: string): MediaRange | undefined => ranges.find((range) => range.type === name);
  return (named(type) ?? named(`${type.split("/")[0]}/*`) ?? named("*/*"))?.weight ?? 0;
}
