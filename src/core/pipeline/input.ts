import { quote } from "../../base/text.ts";
import { type Issue, missingText } from "../../schema/issues.ts";
import type { Call, Caller, OwnArguments } from "../call/call.ts";
import { callerName } from "../call/identity.ts";
import { invalidInput, requireArguments } from "../../contract/arguments.ts";
import type { ChatKitError } from "../../contract/error.ts";
import { AUTO_KEY, type CallOptions } from "../../contract/kit.ts";
import type { Operation } from "../declare/operation.ts";
import { checkId, idempotencyKeyOf, ownArgument } from "./own-arguments.ts";

/** Separates the kit's own arguments from the input, and parses the input with the author's schema. */
export async function parseArguments(
  { runtime, trace, principal, auth, isTrusted, ctx, unit }: Caller,
  operation: Operation,
  sent: unknown,
  options: CallOptions,
): Promise<Call> {
  trace.step = "input";
  const { kind, info, input, type } = operation;
  const issues: Issue[] = [];
  const own: OwnArguments & Record<string, string | undefined> = {};
  const fields: Record<string, unknown> = {};

  const all = requireArguments(sent);
  for (const name of Object.keys(all)) {
    if (operation.own.includes(name)) own[name] = ownArgument(name, all[name], issues);
    else if (!name.startsWith("kit_") && name !== "__proto__") fields[name] = all[name];
  }
  if (kind.target && own.id === undefined && !issues.some(({ path }) => path === "id")) {
    issues.push(missingText("id"));
  }
  checkId("id", own.id ?? (input.json.properties?.id && fields.id), issues);
  // An inner call happens once because its outer call does.
  const key = info.read_only || unit ? undefined : idempotencyKeyOf(
    info,
    { option: options.idempotencyKey, argument: own.idempotency_key, auto: all[AUTO_KEY] },
    () => callerName(runtime.hooks, principal) !== undefined,
    issues,
  );

  const repairs = info.repair !== false;
  const absent = operation.own.filter((name) => !(name in own));
  const parsed = await input.parse(fields, { repairs, strict: !info.read_only || !repairs, absent });
  if (parsed.issues || issues.length) throw refusal(operation, fields, [...issues, ...parsed.issues ?? []]);

  trace.recordId = own.id;
  const target = type && own.id !== undefined ? { type, id: own.id } : undefined;
  const { value, args, ignored } = parsed;
  // A spread of the caller would cost more than the rest of this step.
  // deno-fmt-ignore
  return {
    runtime, trace, principal, auth, isTrusted, ctx, unit, operation, options, target, input: value, args, ignored, own, key,
  };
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
