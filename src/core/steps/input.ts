import { quote } from "../../base/text.ts";
import { type Issue, issueAt, missingText, received } from "../../schema/issues.ts";
import type { Call } from "../call.ts";
import { invalidInput, requireArguments } from "../contract/arguments.ts";
import type { ChatKitError } from "../contract/error.ts";
import { AUTO_KEY } from "../contract/kit.ts";
import type { Operation } from "../declare/operation.ts";

const MAX_KEY_LENGTH = 255;
const MAX_ID_LENGTH = 8192;

/** Parts the kit's own arguments from the input, and parses that with the author's schema. */
export async function parseInput(call: Call, sent: unknown): Promise<void> {
  call.step = "input";
  const { operation } = call;
  const issues: Issue[] = [];
  const own: Record<string, string | undefined> = {};
  const fields: Record<string, unknown> = {};

  const args = requireArguments(sent);
  for (const name of Object.keys(args)) {
    if (operation.own.includes(name)) own[name] = ownArgument(name, args[name], issues);
    else if (!name.startsWith("kit_") && name !== "__proto__") fields[name] = args[name];
  }
  if (operation.loads && own.id === undefined && !issues.some(({ path }) => path === "id")) {
    issues.push(missingText("id"));
  }
  checkId(own.id ?? (operation.input.json.properties?.id && fields.id), issues);
  if (!operation.info.read_only) {
    const auto = autoKeyOf(args[AUTO_KEY]);
    call.idempotencyKey = keyOf(own.idempotency_key, call.options.idempotencyKey, issues) ?? auto;
    call.hasAutoKey = !!auto && call.idempotencyKey === auto;
    if (!call.idempotencyKey && operation.info.idempotency_key === "required") {
      issues.push(missingText("idempotency_key", "a new unique string"));
    }
  }

  const repairs = operation.info.repair !== false;
  const parsed = await operation.input.parse(fields, {
    repairs,
    strict: !operation.info.read_only || !repairs,
    absent: operation.own.filter((name) => !(name in own)),
  });
  if (parsed.issues || issues.length) throw refusal(operation, fields, [...issues, ...parsed.issues ?? []]);
  call.id = own.id;
  call.own = own;
  call.input = parsed.value;
  call.args = parsed.args;
  call.ignored = parsed.ignored;
}

/** Databases refuse a NUL in text, and an id without a limit would reach every lock, log and message. */
function checkId(id: unknown, issues: Issue[]): void {
  if (typeof id !== "string") return;
  const refuse = (message: string): void => void issues.push(issueAt(["id"], "invalid_value", message));
  if (id.length > MAX_ID_LENGTH) {
    refuse(`expected ${MAX_ID_LENGTH} characters at most, received ${id.length}`);
  } else if (id.includes("\0")) refuse("expected text without a NUL character");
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

/** One of the kit's own arguments, as text. Models fill in null or a blank for one that they don't have. */
function ownArgument(name: string, value: unknown, issues: Issue[]): string | undefined {
  if (typeof value === "string") return value.trim() ? value : undefined;
  if (Number.isSafeInteger(value) || name === "if_version" && Number.isFinite(value)) return String(value);
  if (value != null) {
    issues.push(issueAt([name], "invalid_type", `expected a string, received ${received(value)}`));
  }
}

/** A card's own key is safe without an owner only because it is 128 random bits. */
function autoKeyOf(value: unknown): string | undefined {
  return typeof value === "string" && /^[\da-f]{32}$/.test(value) ? value : undefined;
}

function keyOf(
  argument: string | undefined,
  option: string | undefined,
  issues: Issue[],
): string | undefined {
  const key = option || argument;
  const refuse = (message: string): void =>
    void issues.push(issueAt(["idempotency_key"], "invalid_value", message));
  if (key && key.length > MAX_KEY_LENGTH) refuse(`expected ${MAX_KEY_LENGTH} characters at most`);
  if (argument && key !== argument) refuse("differs from the key in the header or options; send one");
  return key;
}
