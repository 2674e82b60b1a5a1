import type { Action, CallResult } from "../../contract/wire.ts";
import { type Outcome, resultFields } from "./outcome.ts";

const MAX_WRITES = 10;
const MAX_ITEMS = 50;
const MAX_DATA_LENGTH = 4000;

/** Summarizes a write that the person tried, for the model. */
export function summarizeWrite({ title, args }: Action, { result, error }: Outcome): object {
  const { id = args.id, state, removed, items, refused } = resultFields(result);
  const bulk = refused && {
    done: items?.length,
    refused_records: refused.map(({ id, error }) => ({ id, refused: error.code })),
  };
  return { action: title, id, state, removed, refused: error?.code, ...bulk };
}

/**
 * Builds the text that tells the model about the card. A chat app keeps only the latest report, so each
 * report repeats the last writes.
 */
export function reportOf(writeLog: object[], shown: CallResult | undefined): string {
  const { resource, id, state, version, data, items, allowed_next_actions: next } = resultFields(shown);
  return `The person used the card: ${
    JSON.stringify({
      did: writeLog.slice(-MAX_WRITES),
      now_shown: {
        resource,
        id,
        state,
        version,
        // A model that needs more can read the record.
        data: JSON.stringify(data ?? null).length < MAX_DATA_LENGTH ? data : undefined,
        items: items?.slice(0, MAX_ITEMS).map(({ id, state }) => ({ id, state })),
        allowed_next_actions: next?.map(({ capability, args }) => args.action ?? capability),
      },
    })
  }`;
}
