import { fieldsOf } from "../../base/objects.ts";
import { prepareInput } from "../../schema/input.ts";
import { type Schema, withJsonSchema } from "../../schema/standard-schema.ts";
import { holdsFiles } from "../../schema/shape.ts";
import { prepareView } from "../../schema/view.ts";
import { isScope, KIT_ARGUMENTS } from "../../contract/kit.ts";
import { infoOf } from "./capability-info.ts";
import { checkFields } from "./check-fields.ts";
import { checkPositional } from "./check-positional.ts";
import { WRITE_FIELDS } from "./kinds.ts";
import { mistake } from "./mistakes.ts";
import type { Operation } from "./operation.ts";
import { storedNameOf } from "./renamed.ts";

const NO_INPUT = /* @__PURE__ */ withJsonSchema(
  { "~standard": { version: 1, vendor: "chat-kit", validate: () => ({ value: {} }) } },
  { type: "object", properties: {}, additionalProperties: false },
);

type Unprepared = Pick<Operation, "kind" | "local" | "declared" | "type" | "once">;

/** Checks one capability's declaration, and converts its schemas. */
export function prepare(
  name: string,
  viewSchema: Schema,
  uri: string | undefined,
  base: Unprepared,
): Operation {
  const { kind, declared } = base;
  checkFields(name, kind.fields, declared);
  if (uri !== undefined && !String(uri).startsWith("ui://")) {
    throw mistake(name, `ui "${uri}" is not a ui:// URI`);
  }
  const scope = declared.scopes?.find((scope) => !isScope(scope));
  if (scope !== undefined) throw mistake(name, `scope "${scope}" is not one OAuth scope; list each apart`);

  const view = viewOf(name, declared.view ?? viewSchema);
  const input = converted(name, "input", declared.input ?? NO_INPUT, prepareInput, inputs);
  const chunk = declared.chunk && converted(name, "chunk", declared.chunk, prepareChunk, chunks);
  const own = kind.target ? ["id", ...KIT_ARGUMENTS] : KIT_ARGUMENTS;
  for (const field of Object.keys(input.json.properties ?? {})) {
    if (
      KIT_ARGUMENTS.includes(field) || field.startsWith("kit_") ||
      field === "id" && !kind.mayDeclareId
    ) {
      throw mistake(
        name,
        `its input declares "${field}", which is the kit's own argument; drop or rename it`,
      );
    }
  }
  if (kind.name === "list" && holdsFiles(input.shape)) {
    throw mistake(
      name,
      "its input has a file, which the next page could not repeat; use a capability with no record",
    );
  }
  checkPositional(name, declared.positional || [], input.json);
  const misplaced = !kind.writes && WRITE_FIELDS.find((field) => fieldsOf(declared)[field]);
  if (misplaced) {
    const fields = misplaced === "confirm" || misplaced === "idempotencyKey"
      ? "`confirm` and `idempotencyKey` are"
      : `\`${misplaced}\` is`;
    throw mistake(name, `it is a read, and ${fields} for writes`);
  }
  if (declared.internal && declared.route) {
    throw mistake(name, "it is `internal`, so no route can reach it; drop one of the two");
  }
  const prepared = { ...base, storedName: storedNameOf(base.type, base.local), view, chunk, input, own };
  return { ...prepared, info: infoOf(name, prepared, uri) };
}

/** Converts the view of the capability with this name. */
export function viewOf(name: string, schema: Schema): Operation["view"] {
  return converted(name, "view", schema, prepareView, views);
}

// Declarations share schemas, a resource's view above all.
const views = new WeakMap<Schema, ReturnType<typeof prepareView>>();
const chunks = new WeakMap<Schema, ReturnType<typeof prepareView>>();
const inputs = new WeakMap<Schema, ReturnType<typeof prepareInput>>();

function prepareChunk(schema: Schema): Operation["view"] {
  return prepareView(schema, "The report's data does not match its chunk");
}

function converted<T>(
  name: string,
  role: string,
  schema: Schema,
  convert: (schema: Schema) => T,
  cache: WeakMap<Schema, T>,
): T {
  try {
    const result = cache.get(schema) ?? convert(schema);
    cache.set(schema, result);
    return result;
  } catch (cause) {
    throw mistake(name, `its ${role} can't be used: ${fieldsOf(cause).message}`, { cause });
  }
}
