import type { Call, Loaded } from "../../call/call.ts";
import { Holds } from "../../call/holds.ts";
import { refusalFor } from "../../call/trace.ts";
import type { ChatKitError } from "../../../contract/error.ts";
import { check } from "../../pipeline/check.ts";
import { confirmToken, questionOf } from "../../pipeline/confirm.ts";
import { guard } from "../../pipeline/guard.ts";
import { claimKey, keyEntryOf } from "../../pipeline/idempotency.ts";
import { load } from "../../pipeline/load.ts";

/** One record of a bulk call, as it is before any record has been changed. */
export interface Preview {
  call: Call;
  /** Its id as the store spells it, if that is known. */
  id: string;
  /**
   * Why it could not be loaded. Such a record is skipped, since its id may be a second spelling of another
   * record's.
   */
  failure?: ChatKitError;
  /** The token that confirms it as it stands, or that confirmed it in an earlier attempt. */
  token?: string;
  /** The record, if it passes every check apart from the confirmation. */
  ready?: Loaded;
  /** Its own question, if it has one. */
  question?: string | false;
}

/** Looks at one record, with no lock and no change. `asks` says whether the bulk call may have a question. */
export async function preview(call: Call, id: string, asks: boolean): Promise<Preview> {
  const { operation: { info, declared }, target, trace } = call;
  let record: Loaded | undefined;
  try {
    const earlier = asks || info.removes ? await earlierAnswer(call) : undefined;
    if (earlier) return { call, id: earlier.id ?? id, token: earlier.confirm_token };
    record = target && await load(call, target);
  } catch (thrown) {
    return { call, id, failure: refusalFor(trace, thrown) };
  }
  const previewed = { call, id: record?.id ?? id };
  if (!asks) return previewed;
  try {
    check(call, record);
    if (declared.guard) await guard(call, record);
    const question = !!declared.confirm && await questionOf(call, declared.confirm, record?.current);
    return { ...previewed, token: await confirmToken(call, record), ready: record, question };
  } catch {
    // Its own call meets the same refusal, and reports it.
    return previewed;
  }
}

async function earlierAnswer(call: Call): ReturnType<typeof claimKey> {
  if (!call.key) return undefined;
  const holds = new Holds(call);
  const stored = await claimKey(call, holds, keyEntryOf(call, call.key));
  await holds.key?.end();
  return stored;
}
