import type { JWTVerifyGetKey } from "jose";
import { ChatKitError } from "../core/contract/error.ts";
import { fetchKeys, type KeySource } from "./discovery.ts";

/** Keys are fetched again at this age, so that one that was withdrawn stops working. */
const FRESH_MS = 10 * 60_000;
/** While the issuer is down, they serve up to this age. */
const USABLE_MS = 60 * 60_000;
/** How long the issuer is left alone after a failure, or after a token has sent us looking for a new key. */
const PAUSE_MS = 5000;
const TIMEOUT_MS = 5000;

/** An issuer's keys. Both members throw UNAVAILABLE where the issuer is needed and does not answer. */
export interface KeyCache {
  /** The keys to try first. */
  current(): Promise<JWTVerifyGetKey>;
  /** The issuer's latest, for a token that fits none of those. */
  latest(): Promise<JWTVerifyGetKey>;
}

/** jose's remote key set would ask a failing issuer again for every request, and drop good keys meanwhile. */
export function createKeyCache(source: KeySource): KeyCache {
  let keys: JWTVerifyGetKey | undefined;
  let fetchedAt = -Infinity;
  let answered = false;
  let pending: Promise<void> | undefined;
  let notBefore = 0;
  const age = (): number => Date.now() - fetchedAt;

  async function load(pauseMs: number): Promise<void> {
    answered = false;
    // On Workers a fetch dies with the request that began it, and then nothing below runs.
    notBefore = Date.now() + TIMEOUT_MS + PAUSE_MS;
    try {
      keys = await fetchKeys(source, AbortSignal.timeout(TIMEOUT_MS));
      fetchedAt = Date.now();
      answered = true;
    } catch (error) {
      console.error(`chat-kit: Cannot get the keys of the issuer "${source.issuer}":`, error);
    }
    notBefore = Date.now() + (answered ? pauseMs : PAUSE_MS);
    pending = undefined;
  }

  async function refresh(pauseMs: number): Promise<void> {
    if (Date.now() >= notBefore) await (pending = load(pauseMs));
    else if (pending) await join(pending);
  }

  return {
    async current(): Promise<JWTVerifyGetKey> {
      // Only one caller waits for a routine refresh. The others go on with the keys that are held.
      const isDue = age() >= USABLE_MS || age() >= FRESH_MS && Date.now() >= notBefore;
      if (isDue) await refresh(0);
      if (age() >= USABLE_MS) throw issuerDown();
      return keys!;
    },
    async latest(): Promise<JWTVerifyGetKey> {
      await refresh(PAUSE_MS);
      if (!answered) throw issuerDown();
      return keys!;
    },
  };
}

/** Waits for another request's fetch. That may never end on Workers, so each waiter has a timer of its own. */
function join(pending: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, TIMEOUT_MS);
    pending.then(resolve).finally(() => clearTimeout(timer));
  });
}

function issuerDown(): ChatKitError {
  return new ChatKitError("UNAVAILABLE", "The token can't be checked just now. Try again shortly.", {
    kind: "issuer_unavailable",
  });
}
