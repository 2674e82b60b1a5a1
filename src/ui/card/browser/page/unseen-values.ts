// A form does not show all that it sends. The page of an approval link lists the rest.
import { fieldsOf } from "../../../../base/objects.ts";
import { say } from "../context.ts";
import { allParts, type Draft, isEdited } from "../draft/draft.ts";
import type { Approval } from "./approval.ts";

type Line = [label: string, text: string];

/** What a box of one line shows on a small phone. */
const BOX_LENGTH = 30;

/** Characters that have no shape, or that change the order of those around them. */
const INVISIBLE = /(?![\t\r\n])[\p{Cc}\p{Cf}]/gu;

/** Each value that has no field, that looks as if it were not sent, or that its box may not show whole. */
export function unseenValues({ draft, others }: Approval): Line[] {
  const parts = draft ? allParts(draft).slice(1) : [];
  const withoutField = [...Object.entries(others), ...parts.flatMap(undeclaredIn)];
  return [
    ...parts.filter((part) => !isEdited(part)).flatMap(unseenIn),
    ...withoutField.map(([path, value]): Line => [path, spelledOut(JSON.stringify(value))]),
  ];
}

function unseenIn({ label, given }: Draft): Line[] {
  if (given === undefined) return [];
  if (/^(null|"\s*"|\[\]|\{\})$/.test(JSON.stringify(given))) return [[label, say("setToEmpty")]];
  if (typeof given !== "string") return [];
  const text = spelledOut(given);
  return text !== given || text.length > BOX_LENGTH || text.includes("\n") ? [[label, text]] : [];
}

function undeclaredIn(part: Draft): [path: string, value: unknown][] {
  if (part.kind !== "object" || !part.schema.additionalProperties) return [];
  return Object.entries(fieldsOf(part.initial))
    .filter(([name]) => !part.fields.some((field) => field.name === name))
    .map(([name, value]) => [`${part.path}.${name}`, value]);
}

function spelledOut(text: string): string {
  return text.replace(
    INVISIBLE,
    (character) => `[U+${character.codePointAt(0)!.toString(16).toUpperCase()}]`,
  );
}
