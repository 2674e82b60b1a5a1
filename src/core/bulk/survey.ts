import type { Call, Loaded } from "../call/call.ts";
import { Holds } from "../call/holds.ts";
import { refusalFor } from "../call/trace.ts";
import type { ChatKitError } from "../contract/error.ts";
import { check } from "../steps/check.ts";
import { confirmToken, questionOf } from "../steps/confirm.ts";
import { guard } from "../steps/guard.ts";
import { claimKey, keyEntryOf } from "../steps/idempotency.ts";
import { load } from "../steps/load.ts";

/** How one record of a bulk call stands, before any has been changed. */
export interface Standing {
  call: Call;
  /** Its id as the store spells it, if that is known. */
  id: string;
  /** Why it could not even be looked at. Such a record is not tried, since it may be another's second spelling. */
  failure?: ChatKitError;
  /** The token that confirms it as it stands, or that confirmed it in an earlier attempt. */
  token?: string;
  /** The record, if nothing stands in its way but the question. */
  ready?: Loaded;
  /** Its own question, if it has one. */
  question?: string | false;
}

/** Looks at one record, with no lock and no change. `asks` says whether the bulk call may have a question. */
export async function survey(call: Call, id: string, asks: boolean): Promise<Standing> {
  const { operation: { info, declared }, target, trace } = call;
  let record: Loaded | undefined;
  try {
    const earlier = asks || info.removes ? await earlierAnswer(call) : undefined;
    if (earlier) return { call, id: earlier.id ?? id, token: earlier.confirm_token };
    record = target && await load(call, target);
  } catch (thrown) {
    return { call, id, failure: refusalFor(trace, thrown) };
  }
  const standing = { call, id: record?.id ?? id };
  if (!asks) return standing;
  try {
    check(call, record);
    if (declared.guard) await guard(call, record);
    const question = !!declared.confirm && await questionOf(call, declared.confirm, record?.current);
    return { ...standing, token: await confirmToken(call, record), ready: record, question };
  } catch {
    // Its own call meets the same refusal, and reports it.
    return standing;
  }
}

async function earlierAnswer(call: Call): ReturnType<typeof claimKey> {
  if (!call.key) return undefined;
  const holds = new Holds(call);
  const stored = await claimKey(call, holds, keyEntryOf(call, call.key));
  await holds.key?.end();
  return stored;
}
