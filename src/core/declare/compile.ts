import { prepareInput } from "../../schema/input.ts";
import { type Schema, withJsonSchema } from "../../schema/standard-schema.ts";
import { prepareView } from "../../schema/view.ts";
import { isScope, KIT_ARGUMENTS } from "../contract/kit.ts";
import { infoOf } from "./capability-info.ts";
import { checkFieldHints } from "./field-hints.ts";
import { checkFields } from "./fields.ts";
import { defineLifecycle, leavesTerminal, type Lifecycle, reachable } from "./lifecycle.ts";
import { checkName, checkStates, mistake } from "./mistakes.ts";
import { type Compiled, type Declared, type Operation, OPERATIONS, type RecordType } from "./operation.ts";

type DeclaredResource = RecordType["hooks"] & {
  name: string;
  states?: readonly string[];
  lifecycle?: Lifecycle;
  view: Schema;
  transitions?: Record<string, Declared & Required<Pick<Declared, "from">>>;
  queries?: Record<string, Declared>;
  create?: Declared;
  list?: Declared;
};

const RESERVED = ["get", "list", "create"];
const NO_INPUT = /* @__PURE__ */ withJsonSchema(
  { "~standard": { version: 1, vendor: "chat-kit", validate: () => ({ value: {} }) } },
  { type: "object", properties: {}, additionalProperties: false },
);

/** Checks a resource's declaration, and turns it into operations. */
export function compileResource(declared: DeclaredResource): Compiled & { lifecycle: Lifecycle } {
  const { name, transitions = {}, queries = {}, ui = {} } = declared;
  checkName(name);
  checkFields(name, "resource", declared);
  for (const local of [...Object.keys(transitions), ...Object.keys(queries)]) {
    if (RESERVED.includes(local)) {
      throw mistake(`${name}_${local}`, `"${local}" is reserved; choose another name`);
    }
  }
  const lifecycle = lifecycleOf(declared);
  const record: RecordType = { name, hooks: declared, lifecycle, offers: [] };
  const operations: Operation[] = [];

  function add(kind: Operation["kind"], local: string, capability: Declared): Operation {
    const full = `${name}_${local}`;
    checkName(full, local);
    if (operations.some((other) => other.local === local)) {
      throw mistake(full, "it is both a transition and a query; rename one");
    }
    const once = kind === "transition" && (checkMove(full, capability, lifecycle) || !!capability.removes);
    const uri = Object.hasOwn(ui, local) ? ui[local] : ui.get;
    const operation = prepare(full, declared.view, uri, { kind, local, declared: capability, record, once });
    operations.push(operation);
    return operation;
  }

  const noun = name.replaceAll("_", " ");
  const description = [
    `Read one ${noun} by its id, and learn what may be done with it.`,
    declared.description,
  ];
  const get = { title: `Get ${noun}`, description: description.join(" ").trim(), ...declared.get };
  record.ui = add("get", "get", get).info.ui;
  if (declared.list) add("list", "list", declared.list);
  if (declared.create) record.create = add("create", "create", declared.create);
  for (const [local, one] of Object.entries(transitions)) record.offers.push(add("transition", local, one));
  for (const [local, one] of Object.entries(queries)) record.offers.push(add("query", local, one));

  const locals = operations.map(({ local }) => local);
  const stray = Object.keys(ui).find((key) => !locals.includes(key));
  if (stray) throw mistake(name, `ui key "${stray}" is not one of ${locals.join(", ")}`);
  checkFieldHints(name, declared.fields, operations);
  return { name, lifecycle, [OPERATIONS]: operations };
}

/** Checks a stateless capability's declaration, and turns it into an operation. */
export function compileCapability(
  declared: Declared & { name: string; view: Schema; ui?: string },
): Compiled {
  const { name, view, ui, group } = declared;
  checkName(name);
  if (group !== undefined) checkName(name, group);
  const operations = [prepare(name, view, ui, { kind: "stateless", local: name, declared })];
  checkFieldHints(name, declared.fields, operations);
  return { name, [OPERATIONS]: operations };
}

function lifecycleOf({ name, lifecycle, states, transitions = {} }: DeclaredResource): Lifecycle {
  if (lifecycle && !states) return lifecycle;
  if (lifecycle || !states?.length) throw mistake(name, "it needs either `states` or `lifecycle`");
  const moves = Object.entries(transitions).flatMap(([local, { from, to }]) =>
    to === undefined ? [] : {
      name: local,
      from: checkStates(`${name}_${local}`, from, states),
      to: checkStates(`${name}_${local}`, to, states),
    }
  );
  return defineLifecycle({ states, initial: states[0], transitions: moves });
}

/** Checks a transition against the lifecycle, and answers whether it can happen only once. */
function checkMove(name: string, declared: Declared, lifecycle: Lifecycle): boolean {
  const { states, terminal } = lifecycle.definition;
  const starts = checkStates(name, declared.from!, states);
  if (declared.to === undefined) return false; // it makes no move, so it can repeat
  const ends = checkStates(name, declared.to, states);
  for (const from of starts) {
    if (terminal?.includes(from)) throw leavesTerminal(name, from);
    const to = ends.find((end) => !lifecycle.can(from, end));
    if (to) throw mistake(name, `the lifecycle has no move from "${from}" to "${to}"; add it there`);
  }
  const after = reachable(lifecycle, ends);
  return !starts.some((from) => after.has(from));
}

type Unprepared = Pick<Operation, "kind" | "local" | "declared" | "record" | "once">;

function prepare(name: string, viewSchema: Schema, uri: string | undefined, base: Unprepared): Operation {
  const { kind, declared } = base;
  checkFields(name, kind, declared);
  if (uri !== undefined && !String(uri).startsWith("ui://")) {
    throw mistake(name, `ui "${uri}" is not a ui:// URI`);
  }
  const scope = declared.scopes?.find((scope) => !isScope(scope));
  if (scope !== undefined) throw mistake(name, `scope "${scope}" is not one OAuth scope; list each apart`);

  const view = converted(name, "view", viewSchema, prepareView, views);
  const input = converted(name, "input", declared.input ?? NO_INPUT, prepareInput, inputs);
  const loads = kind === "get" || kind === "transition" || kind === "query";
  const own = loads ? ["id", ...KIT_ARGUMENTS] : KIT_ARGUMENTS;
  for (const field of Object.keys(input.json.properties ?? {})) {
    if (
      KIT_ARGUMENTS.includes(field) || field.startsWith("kit_") ||
      field === "id" && (loads || kind === "list")
    ) {
      throw mistake(
        name,
        `its input declares "${field}", which is the kit's own argument; drop or rename it`,
      );
    }
  }
  const prepared = { ...base, view, input, loads, own };
  const info = infoOf(name, prepared, uri);
  if (info.read_only && (declared.confirm || declared.idempotencyKey)) {
    throw mistake(name, "it is a read, and `confirm` and `idempotencyKey` are for writes");
  }
  return { ...prepared, info };
}

// Declarations share schemas, a resource's view above all.
const views = new WeakMap<Schema, ReturnType<typeof prepareView>>();
const inputs = new WeakMap<Schema, ReturnType<typeof prepareInput>>();

function converted<T>(
  name: string,
  role: string,
  schema: Schema,
  convert: (schema: Schema) => T,
  cache: WeakMap<Schema, T>,
): T {
  try {
    if (!cache.has(schema)) cache.set(schema, convert(schema));
    return cache.get(schema)!;
  } catch (cause) {
    throw mistake(name, `its ${role} can't be used: ${(cause as Error).message}`, { cause });
  }
}
