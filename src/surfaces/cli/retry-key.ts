// Every write gets an idempotency key, so that a person can try again after a lost response.
import { isBlank } from "../../base/json.ts";
import { randomKey } from "../../base/random-key.ts";
import { AUTO_KEY } from "../../contract/kit.ts";
import type { Action, ErrorBody } from "../../contract/wire.ts";

type Args = Action["args"];

/**
 * Marks a key that the program made. Such a key is sent as the automatic key, which also works for a caller who has
 * no name. A person's own key must not be, since others could guess it.
 */
const PREFIX = "auto-";
const OWN_KEY = new RegExp(`^${PREFIX}([\\da-f]{32})$`);

/** A write's arguments as they are sent, and its key as `--idempotency-key` accepts it. */
export function withKey(given: Args): { args: Args; key: string } {
  const { idempotency_key: typed, ...others } = keyAsFlag(given);
  const key = isBlank(typed) ? PREFIX + randomKey() : String(typed);
  const auto = OWN_KEY.exec(key)?.[1];
  return { key, args: auto ? { ...others, [AUTO_KEY]: auto } : given };
}

/** Arguments with any automatic key in the form that `--idempotency-key` accepts. */
export function keyAsFlag({ [AUTO_KEY]: auto, ...args }: Args): Args {
  const key = `${PREFIX}${auto}`;
  return isBlank(args.idempotency_key) && OWN_KEY.test(key) ? { ...args, idempotency_key: key } : args;
}

/** An error with the key to try again with, if it leaves the outcome of a write unknown. */
export function withRetryKey({ error }: ErrorBody, key: string | undefined): ErrorBody {
  if (!key || error.details?.outcome !== "unknown") return { error };
  return { error: { ...error, details: { ...error.details, idempotency_key: key } } };
}
