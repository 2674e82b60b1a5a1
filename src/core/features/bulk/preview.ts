import type { ChatKitError } from "../../../contract/error.ts";
import type { Call, Loaded } from "../../call/call.ts";
import { refusalFor, type Trace } from "../../call/trace.ts";
import { check } from "../../pipeline/check.ts";
import { confirmToken, questionOf } from "../../pipeline/confirm.ts";
import { keyEntryOf, readAnswer } from "../../pipeline/idempotency.ts";
import { load } from "../../pipeline/load.ts";
import { insideOf, openScope } from "../../pipeline/write-scope.ts";

/** One record of a bulk call, as it is before any record has been changed. */
export interface Preview {
  trace: Trace;
  /** Its id as it was sent. */
  sentId: string;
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
export async function preview(call: Call, asks: boolean): Promise<Preview> {
  const { operation: { info }, trace } = call;
  const target = call.target!;
  const key = asks || info.removes ? trace.during("ledger", () => keyEntryOf(call)) : undefined;
  const outcome = await openScope(call, key).run(async (attempt) => {
    if (key && attempt.answer) {
      const { id, confirm_token: token } = readAnswer(call, key, attempt.answer);
      return { status: "unchanged" as const, found: { id: id ?? target.id, token } };
    }
    const inside = insideOf(call, attempt);
    const record = await load(inside, target);
    return {
      status: "unchanged" as const,
      found: { id: record.id, ...asks && await prepareQuestion(inside, record) },
    };
  });
  const found = "error" in outcome
    ? { id: target.id, failure: refusalFor(trace, outcome.error, outcome.step) }
    : outcome.found;
  return { trace, sentId: target.id, ...found };
}

async function prepareQuestion(
  call: Call,
  record: Loaded,
): Promise<Pick<Preview, "token" | "ready" | "question">> {
  const { confirm } = call.operation.declared;
  try {
    await check(call, record);
    const question = !!confirm && await questionOf(call, confirm, record.current);
    return { token: await confirmToken(call, record), ready: record, question };
  } catch {
    // Its own call meets the same refusal, and reports it.
    return {};
  }
}
