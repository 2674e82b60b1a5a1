// Prints from a manifest what core/declare/api.ts works out from the declarations.
import { fieldsOf, valueAt } from "../../base/objects.ts";
import { clip, quote } from "../../base/text.ts";
import { sanitize, sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import { type CapabilityInfo, KIT_ARGUMENTS } from "../../contract/kit.ts";
import { STATELESS } from "../../contract/wire.ts";
import { Declarations } from "./declarations.ts";
import { commentText } from "./safe-schema.ts";

const HEADER = `// Printed by \`chat-kit types\`. Print it again when the server's declarations change.
import type * as kit from "@afford/chat-kit";

/** The type for \`connectKit<Api>\`. */
export type Api = kit.TypedKit<Calls>;

/** The kit's own arguments on a write. */
export interface WriteArguments {
  /** Repeating the write with the same key returns the first result, and writes nothing. */
  idempotency_key?: string;
  /** The token of a CONFIRMATION_REQUIRED that the person has agreed to. */
  confirm_token?: string;
}
`;

/** The kit's own arguments, by kind. A call accepts them even if its schema does not advertise them. */
const OWN_ARGUMENTS = new Map<unknown, { type: string; fields: readonly string[] }>([
  ["create", { type: "WriteArguments", fields: KIT_ARGUMENTS }],
  ["stateless", { type: "WriteArguments", fields: KIT_ARGUMENTS }],
  ["transition", { type: "WriteArguments & { if_version?: string | number }", fields: KIT_ARGUMENTS }],
  ["bulk", { type: "WriteArguments & { ids: readonly string[] }", fields: [...KIT_ARGUMENTS, "ids"] }],
]);

/** A TypeScript module that exports `Api`, and a line for each schema that became `unknown`. */
export async function printApi(
  capabilities: CapabilityInfo[],
): Promise<{ source: string; warnings: string[] }> {
  const declarations = new Declarations();
  const warnings: string[] = [];
  const calls: string[] = [];

  for (const info of capabilities) {
    const unknown = (part: string) => (error: Error): string => {
      const reason = clip(error.message, 200);
      warnings.push(sanitize(`the ${part} of ${quote(info.name)} is typed as unknown: ${reason}`));
      return "unknown";
    };
    const get = capabilities.find(({ kind, resource }) => kind === "get" && resource === info.resource);
    const args = await argumentsType(info, declarations).catch(unknown("input"));
    const data = await dataType(info, get, declarations).catch(unknown("data"));
    const { $defs, ...chunkSchema } = info.chunk_schema ?? {};
    const chunk = info.read_only && info.chunk_schema &&
      await declarations.add(`${info.name} chunk`, chunkSchema, $defs).catch(unknown("chunk"));
    calls.push(
      `  /** ${commentText(info.description).replaceAll("\n", "\n    ")} */`,
      `  ${JSON.stringify(info.name)}: {`,
      `    args: ${args};`,
      `    result: kit.${envelopeOf(info)}<${data}, ${stateType(info, get)}>;`,
      ...info.read_only ? ["    reads: true;"] : [],
      ...chunk ? [`    chunk: ${chunk};`] : [],
      "  };",
    );
  }
  const source = [
    HEADER,
    "/** The arguments and the result of each capability. */",
    "export interface Calls {",
    ...calls,
    "}\n",
    ...declarations.sources,
  ].join("\n");
  // A control character can only be in a string by now, where its escape means the same.
  return { source: sanitizeLines(source), warnings };
}

async function argumentsType(
  { name, kind, input_schema }: CapabilityInfo,
  declarations: Declarations,
): Promise<string> {
  const own = OWN_ARGUMENTS.get(kind);
  const fields = Object.entries(fieldsOf(input_schema.properties))
    .filter(([field]) => !own?.fields.includes(field));
  const input = { ...input_schema, type: "object", properties: Object.fromEntries(fields) };
  const isEmpty = !fields.length && !input_schema.additionalProperties && !input_schema.$ref;
  if (isEmpty) return own?.type ?? "object";
  const declared = await declarations.add(`${name} input`, input, input_schema.$defs);
  return own ? `${declared} & ${own.type}` : declared;
}

async function dataType(
  info: CapabilityInfo,
  get: CapabilityInfo | undefined,
  declarations: Declarations,
): Promise<string> {
  const data = dataSchemaOf(info);
  const isView = get && JSON.stringify(data) === JSON.stringify(dataSchemaOf(get));
  return await declarations.add(`${isView ? info.resource : info.name} data`, data, info.output_schema.$defs);
}

function dataSchemaOf(info: CapabilityInfo): unknown {
  return valueAt(itemSchemaOf(info) ?? info.output_schema, ["properties", "data"]);
}

function envelopeOf(info: CapabilityInfo): string {
  if (info.kind === "bulk") return "BulkEnvelope";
  return itemSchemaOf(info) ? "ListEnvelope" : "Envelope";
}

/** The schema of each item, if the result is a page. */
function itemSchemaOf({ output_schema }: CapabilityInfo): unknown {
  return valueAt(output_schema, ["properties", "items", "items"]);
}

function stateType({ kind, from, to }: CapabilityInfo, get: CapabilityInfo | undefined): string {
  // A resource's states can't be collected from its transitions, since a hidden or internal one may add a state.
  const states = kind === "stateless" ? [STATELESS] : to ?? from ?? get?.states;
  if (!Array.isArray(states) || !states.length) return "string";
  return states.map((state) => JSON.stringify(String(state))).join(" | ");
}
