import { ChatKitError, confirmationOf } from "../../contract/error.ts";
import { ASK_TOKEN, type AuthInfo, type Kit } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";
import { type CallRequest, type Entry, RACE_SIZE, type Tally } from "./wire.ts";

type Outcome = Omit<Tally, "count">;

/** Sends one write many times at once, and counts how the calls end. The kit rejects only with a ChatKitError. */
export async function race(
  kit: Kit,
  { capability, args: given, keyed = false }: CallRequest,
  auth: AuthInfo | undefined,
): Promise<Entry["race"]> {
  const { idempotency_key: _key, confirm_token: _token, ...args } = given;
  const newKey = (): string | undefined => keyed ? crypto.randomUUID() : undefined;
  const send = (
    confirm_token: unknown,
    idempotencyKey: string | undefined,
  ): Promise<CallResult | ChatKitError> =>
    kit.call(capability, confirm_token ? { ...args, confirm_token } : args, auth, { idempotencyKey })
      .catch((error: ChatKitError) => error);

  // A person confirms once, and a model then repeats the confirmed call.
  const asked = kit.get(capability)?.confirms && await send(ASK_TOKEN, newKey());
  const question = ChatKitError.is(asked) && confirmationOf(asked) ? asked : undefined;
  const [token, key] = [question && confirmationOf(question)!.args.confirm_token, newKey()];
  const results = await Promise.all(Array.from({ length: RACE_SIZE }, () => send(token, key)));

  const tallies = new Map<string, Tally>(
    ["done", "replayed"].map((outcome) => [outcome, { outcome, count: 0 }]),
  );
  for (const ended of results.map(outcomeOf)) {
    const tally = tallies.get(ended.outcome) ?? { ...ended, count: 0 };
    tallies.set(ended.outcome, { ...tally, count: tally.count + 1 });
  }
  return { tallies: [...tallies.values()], keyed, question: question?.message };
}

/** A bulk call is done if it changed any record. */
function outcomeOf(result: CallResult | ChatKitError): Outcome {
  if (ChatKitError.is(result)) return { outcome: result.code, message: result.message };
  const records = "items" in result ? result.items : [result];
  const refusal = "items" in result && !records.length && result.refused?.[0]?.error;
  if (refusal) return { outcome: refusal.code, message: refusal.message };
  return { outcome: records.length && records.every(({ replayed }) => replayed) ? "replayed" : "done" };
}
