import { type ElicitResult, fromJsonSchema, type JsonSchemaType } from "@modelcontextprotocol/client";
import { sanitize } from "../../surfaces/cli/sanitize.ts";
import type { Terminal } from "../../surfaces/cli/terminal.ts";
import { alternativesOf, takesOnly } from "../../contract/text-arguments.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { numberIn } from "../../schema/repair.ts";
import { toolInputOf } from "./tool-input.ts";

/** Asks for each field of a question in turn. There are no answers if the person ends the input. */
export async function fillIn(
  form: JsonSchema,
  terminal: Terminal,
  signal: AbortSignal,
): Promise<ElicitResult["content"]> {
  const { properties = {}, required = [] } = toolInputOf(form).flat;
  const answers = new Map<string, unknown>();
  for (const [name, schema] of Object.entries(form.properties ?? {})) {
    const field = properties[name];
    const isRequired = required.includes(name);
    const prompt = promptFor(schema.title ?? name, schema.description, field, isRequired);
    while (true) {
      const line = await terminal.ask(prompt, signal);
      if (line === undefined) return undefined;
      const value = line.trim() ? valueOf(line.trim(), field) : field.default;
      const mistake = value === undefined
        ? isRequired && "it needs an answer"
        : await validationError(value, schema);
      if (!mistake) {
        if (value !== undefined) answers.set(name, value);
        break;
      }
      await terminal.printToStderr(`Try again: ${sanitize(mistake)}\n`);
    }
  }
  return Object.fromEntries(answers) as ElicitResult["content"];
}

function promptFor(
  label: string,
  description: string | undefined,
  field: JsonSchema,
  isRequired: boolean,
): string {
  const choices = alternativesOf(field).flatMap((one) => one.enum ?? (one.items as JsonSchema).enum ?? []);
  const notes = [
    description,
    takesOnly(field, "boolean") && "y or n",
    choices.length && `choices: ${choices.join(", ")}`,
    takesOnly(field, "array") && "separate several with commas",
    field.default !== undefined ? `default: ${field.default}` : !isRequired && "optional",
  ].filter(Boolean);
  return notes.length ? `${label} (${notes.join("; ")}):` : `${label}:`;
}

/** Converts text to the field's type. Text that can't be converted is kept, and then fails validation. */
function valueOf(text: string, field: JsonSchema): unknown {
  if (takesOnly(field, "array")) return text.split(",").map((item) => item.trim());
  if (takesOnly(field, "number") || takesOnly(field, "integer")) return numberIn(text) ?? text;
  const isYesOrNo = takesOnly(field, "boolean") && /^(y|yes|true|n|no|false)$/i.test(text);
  return isYesOrNo ? /^[yt]/i.test(text) : text;
}

async function validationError(value: unknown, schema: JsonSchema): Promise<string | undefined> {
  const { issues } = await fromJsonSchema(schema as JsonSchemaType)["~standard"].validate(value);
  return issues?.[0].message.split(", data")[0].replace(/^data\S*/, "it");
}
