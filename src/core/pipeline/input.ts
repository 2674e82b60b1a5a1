import { isRandomKey } from "../../base/random-key.ts";
import { quote } from "../../base/text.ts";
import { type Issue, issueAt, missingText } from "../../schema/issues.ts";
import type { Call, Caller, IdempotencyKey, OwnArguments } from "../call/call.ts";
import { callerName } from "../call/identity.ts";
import { invalidInput, requireArguments } from "../../contract/arguments.ts";
import type { ChatKitError } from "../../contract/error.ts";
import { AUTO_KEY, type CallOptions, type CapabilityInfo, REQUIRE_VERSION } from "../../contract/kit.ts";
import type { Operation } from "../declare/operation.ts";
import { checkId, ownArgument } from "../declare/own-arguments.ts";

const MAX_KEY_LENGTH = 255;

/** Separates the kit's own arguments from the input, and parses the input with the author's schema. */
export async function parseArguments(
  { runtime, trace, principal, auth, isTrusted, ctx, isInside, mode }: Caller,
  operation: Operation,
  sent: unknown,
  options: CallOptions,
): Promise<Call> {
  const { kind, info, input, type } = operation;
  const issues: Issue[] = [];
  const own: OwnArguments & Record<string, unknown> = {};
  const fields: Record<string, unknown> = {};

  const all = requireArguments(sent);
  for (const name of Object.keys(all)) {
    if (operation.own.includes(name)) own[name] = ownArgument(name, all[name], issues);
    else if (!name.startsWith("kit_") && name !== "__proto__") fields[name] = all[name];
  }
  if (all[REQUIRE_VERSION] === true) own.requiresVersion = true;
  if (kind.target && own.id === undefined && !issues.some(({ path }) => path === "id")) {
    issues.push(missingText("id"));
  }
  checkId("id", own.id ?? (input.json.properties?.id && fields.id), issues);
  // An inner call happens once because its outer call does, and a timer's call because it is due only once.
  const key = info.read_only || mode.name === "inner" || mode.name === "timer" ? undefined : idempotencyKeyOf(
    info,
    { option: options.idempotencyKey, argument: own.idempotency_key, auto: all[AUTO_KEY] },
    () => callerName(runtime.hooks, principal) !== undefined,
    issues,
  );

  const repairs = info.repair !== false;
  const absent = operation.own.filter((name) => !(name in own));
  const parsed = await input.parse(fields, { repairs, writes: !info.read_only, absent });
  if (parsed.issues || issues.length) throw refusal(operation, fields, [...issues, ...parsed.issues ?? []]);

  trace.recordId = own.id;
  const target = type && own.id !== undefined ? { type, id: own.id } : undefined;
  const { value, args, ignored } = parsed;
  // A spread of the caller would cost more than the rest of this step.
  // deno-fmt-ignore
  return {
    runtime, trace, principal, auth, isTrusted, ctx, isInside, mode, operation, options, target, input: value, args, ignored, own, key,
  };
}

/** A write's idempotency key, from the three places that it may come from. */
function idempotencyKeyOf(
  info: CapabilityInfo,
  { option, argument, auto }: { option?: string; argument?: string; auto: unknown },
  isNamed: () => boolean,
  issues: Issue[],
): IdempotencyKey | undefined {
  // A card's own key is safe without an owner only because it is 128 random bits.
  const cardKey = isRandomKey(auto) ? auto : undefined;
  // An agent sends both kinds, since it can't know whether its caller has a name to own a key.
  const value = option && cardKey && !isNamed() ? cardKey : option || argument || cardKey;
  if (!value) {
    if (info.idempotency_key === "required") {
      issues.push(missingText("idempotency_key", "a new unique string"));
    }
    return undefined;
  }
  const refuse = (message: string): void =>
    void issues.push(issueAt(["idempotency_key"], "invalid_value", message));
  if (value.length > MAX_KEY_LENGTH) refuse(`expected ${MAX_KEY_LENGTH} characters at most`);
  if (argument && value !== argument) {
    refuse("differs from the key in the header or options; send only one key");
  }
  return { value, isAuto: value === cardKey };
}

/** Where an argument is missing, it has often been sent under another name, or wrapped in an object. */
function refusal({ input }: Operation, sent: object, issues: Issue[]): ChatKitError {
  const error = invalidInput(issues);
  if (!issues.some(({ code }) => code === "required")) return error;
  const unknown = Object.keys(sent).filter((key) =>
    !Object.hasOwn(input.json.properties ?? {}, key) && !issues.some(({ path }) => path === key)
  );
  if (unknown.length) {
    error.message += `. There is no argument ${unknown.slice(0, 3).map(quote).join(" or ")}`;
  }
  return error;
}
