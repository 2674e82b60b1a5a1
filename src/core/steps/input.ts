import { type Issue, received } from "../../schema/issues.ts";
import { quote } from "../../schema/json.ts";
import type { Call } from "../call.ts";
import { invalidInput, requireArguments } from "../contract/arguments.ts";
import type { ChatKitError } from "../contract/error.ts";
import { AUTO_KEY } from "../contract/kit.ts";
import type { Operation } from "../declare/operation.ts";

const MAX_KEY_LENGTH = 255;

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
    issues.push({ path: "id", message: "required, expected a string" });
  }
  if (!operation.info.read_only) {
    const auto = autoKeyOf(args[AUTO_KEY]);
    call.idempotencyKey = keyOf(own.idempotency_key, call.options.idempotencyKey, issues) ?? auto;
    call.hasAutoKey = !!auto && call.idempotencyKey === auto;
    if (!call.idempotencyKey && operation.info.idempotency_key === "required") {
      issues.push({ path: "idempotency_key", message: "required, expected a new unique string" });
    }
  }

  const parsed = await operation.input.parse(fields, operation.own.filter((name) => !(name in own)));
  if (parsed.issues || issues.length) throw refusal(operation, fields, [...issues, ...parsed.issues ?? []]);
  call.id = own.id;
  call.own = own;
  call.input = parsed.value;
  call.args = parsed.args;
}

/** Where an argument is missing, it has often been sent under another name, or wrapped in an object. */
function refusal({ input }: Operation, sent: object, issues: Issue[]): ChatKitError {
  const error = invalidInput(issues);
  if (!issues.some(({ message }) => message.startsWith("required"))) return error;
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
  if (value != null) issues.push({ path: name, message: `expected a string, received ${received(value)}` });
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
  const refuse = (message: string): void => void issues.push({ path: "idempotency_key", message });
  if (key && key.length > MAX_KEY_LENGTH) refuse(`expected ${MAX_KEY_LENGTH} characters at most`);
  if (argument && key !== argument) refuse("differs from the key in the header or options; send one");
  return key;
}
