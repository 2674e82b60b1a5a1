import { readOutcomeOf } from "../../../runtime/outcome.ts";
import type { Action, Envelope } from "../../../../contract/wire.ts";
import { card } from "../context.ts";
import { recordNameOf, viewOf } from "./view.ts";

/**
 * Three queues for these reads. A browser opens six connections to a server, and the person's own calls need
 * the others.
 */
const queues: Promise<unknown>[] = Array(3).fill(Promise.resolve());

const KEPT_MS = 60_000;

const found = new Map<string, { name?: string; at: number }>();

/** The read that opens a record. */
export function getOf(resource: string, id: string): Action {
  return card.reads.named(resource, "get", { id }, card.state.envelope);
}

/**
 * Returns a record's name. The record is read in the background, at most once a minute, and the card is then
 * drawn again. Returns undefined until then, and for a record that this person can't read.
 */
export function nameOfRecord(resource: string, id: string): string | undefined {
  const key = `${resource} ${id}`;
  const known = found.get(key);
  if (known && Date.now() - known.at < KEPT_MS) return known.name;
  const fresh = { name: known?.name, at: Date.now() };
  found.set(key, fresh);
  queues.push(queues.shift()!.then(async () => {
    const { result } = await readOutcomeOf(card.transport, getOf(resource, id));
    fresh.name = result && recordNameOf(result as Envelope, viewOf(resource));
    card.redraw();
  }));
  return fresh.name;
}
