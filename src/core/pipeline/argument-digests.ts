// Arguments may be megabytes long, and the records of a bulk call all have the same ones. So each digest is worked out
// once for each object of arguments. Ledgers and other services store these digests, so their parts may never change.
import { digest } from "../../base/digest.ts";
import { withoutDefaults } from "../../schema/defaults.ts";
import type { Call } from "../call/call.ts";
import { idScopeOf } from "../call/identity.ts";

const [exact, byMeaning] = [new WeakMap<object, string>(), new WeakMap<object, string>()];

/** A digest of a call's arguments as they were sent, and of the tenant whose records they are about. */
export function exactDigest({ operation: { type }, principal, args }: Call): string {
  if (!exact.has(args)) exact.set(args, digest(idScopeOf(type, principal), args));
  return exact.get(args)!;
}

/** The same without the defaults. A form sends those that a model or a timer leaves out, and both mean the same write. */
export function meaningDigest({ operation: { type, input }, principal, args }: Call): string {
  if (!byMeaning.has(args)) {
    byMeaning.set(args, digest(idScopeOf(type, principal), withoutDefaults(args, input.json)));
  }
  return byMeaning.get(args)!;
}
