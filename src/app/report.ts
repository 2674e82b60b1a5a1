import type { Action, CallResult } from "../core/contract/wire.ts";
import type { Outcome } from "./outcome.ts";

const DEEDS = 10;
const ITEMS = 50;
const DATA_LENGTH = 4000;

/** A write that the person tried, in a model's terms. */
export function deedOf({ title, args }: Action, { result, error }: Outcome): object {
  const { id = args.id, state, removed } = Object(result);
  return { action: title, id, state, removed, refused: error?.code };
}

/** What a model is told of a card. A host keeps only the latest report, so each recounts the last writes. */
export function reportOf(deeds: object[], shown: CallResult | undefined): string {
  const { resource, id, state, version, data, items, allowed_next_actions: next } = Object(shown);
  return `The person used the card: ${
    JSON.stringify({
      did: deeds.slice(-DEEDS),
      now_shown: {
        resource,
        id,
        state,
        version,
        // A model that needs more can read the record.
        data: JSON.stringify(data ?? null).length < DATA_LENGTH ? data : undefined,
        items: items?.slice(0, ITEMS).map(({ id, state }: Record<string, string>) => ({ id, state })),
        allowed_next_actions: next?.map(({ capability, args }: Action) => args.action ?? capability),
      },
    })
  }`;
}
