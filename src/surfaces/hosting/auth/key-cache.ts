import type { JWTVerifyGetKey } from "jose";
import { ChatKitError } from "../../../contract/error.ts";
import { fetchKeys, type KeySource } from "./discovery.ts";

/** Keys are fetched again at this age, so that one that was withdrawn stops working. */
const FRESH_MS = 10 * 60_000;
/** While the issuer is down, cached keys are used up to this age. */
const USABLE_MS = 60 * 60_000;
/** The pause before the next fetch, after a failure or after a fetch for a token with an unknown key. */
const PAUSE_MS = 5000;
const TIMEOUT_MS = 5000;

/** An issuer's keys. Both methods throw UNAVAILABLE if they need the issuer and can't reach it. */
export interface KeyCache {
  /** The keys to try first. */
  current(): Promise<JWTVerifyGetKey>;
  /** The issuer's latest keys, for a token that matches none of the current keys. */
  latest(): Promise<JWTVerifyGetKey>;
}

/** jose's remote key set would ask a failing issuer again for every request, and drop good keys meanwhile. */
export function createKeyCache(source: KeySource): KeyCache {
  let keys: JWTVerifyGetKey | undefined;
  let fetchedAt = -Infinity;
  let lastFetchSucceeded = false;
  let pending: Promise<void> | undefined;
  let notBefore = 0;
  const age = (): number => Date.now() - fetchedAt;

  async function load(pauseMs: number): Promise<void> {
    lastFetchSucceeded = false;
    // On Workers a fetch dies with the request that began it, and then nothing below runs.
    notBefore = Date.now() + TIMEOUT_MS + PAUSE_MS;
    try {
      keys = await fetchKeys(source, AbortSignal.timeout(TIMEOUT_MS));
      fetchedAt = Date.now();
      lastFetchSucceeded = true;
    } catch (error) {
      console.error(`chat-kit: Cannot get the keys of the issuer "${source.issuer}":`, error);
    }
    notBefore = Date.now() + (lastFetchSucceeded ? pauseMs : PAUSE_MS);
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
      if (!lastFetchSucceeded) throw issuerDown();
      return keys!;
    },
  };
}

/**
 * Waits for another request's fetch. On Workers that fetch may never end, so each waiter has a timer of its
 * own.
 */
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
