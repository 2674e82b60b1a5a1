// @ts-types="@types/negotiator"
import Negotiator from "negotiator";
import type { Incoming } from "./exchange.ts";

/** The media types that a request accepts, the most wanted first. */
export function acceptedTypes(incoming: Incoming): string[] {
  const accept = incoming.header("accept") ?? "*/*";
  if (accept === "*/*" || accept === "application/json") return [accept];
  // Callers do work for each type, such as reading the header again, so a repeated one is given once.
  return [...new Set(new Negotiator({ headers: { accept: accept.toLowerCase() } }).mediaTypes())];
}

/** Whether a request accepts a stream of this type, and wants it at least as much as JSON. */
export function prefersStream(incoming: Incoming, type: string): boolean {
  const header = incoming.header("accept") ?? "*/*";
  const offers = [`${type}; charset=utf-8`, "application/json; charset=utf-8"];
  // Negotiator gives a tie to the type that comes first, but MCP clients list JSON first and expect a stream.
  return [header, header.split(",").reverse().join()]
    .some((accept) => new Negotiator({ headers: { accept } }).mediaType(offers) === offers[0]);
}
