import { fieldsOf } from "../../base/objects.ts";
import { describeEnvelope } from "../../contract/describe.ts";
import { outlineOf, replaceOutline } from "../../contract/outline.ts";
import type { CallResult } from "../../contract/wire.ts";

interface OwnerText {
  /** What the text was written from. */
  content: string;
  /** The outline that the result had when it arrived, without data. */
  outline: string;
  text: string;
}

// A field would show in logs and comparisons, with data that a wrapper has redacted since.
const texts = new WeakMap<object, OwnerText>();

/** Attaches the owner's text to a result, for as long as the result lives. */
export function attachText(result: CallResult, text: string, budget: number | undefined): void {
  if (text === describeEnvelope(result, budget)) return;
  const attached = { content: contentOf(result), outline: JSON.stringify(outlineOf(result)), text };
  for (const part of partsOf(result)) texts.set(part, attached);
}

/** The owner's text for a result or a shallow copy of it. It is the default text if the data has changed. */
export function textOf(result: CallResult, budget: number | undefined): string {
  const attached = partsOf(result).map((part) => texts.get(part)).find(Boolean);
  if (!attached || attached.content !== contentOf(result)) return describeEnvelope(result, budget);
  const { outline, text } = attached;
  return outline === JSON.stringify(outlineOf(result)) ? text : updateOutline(text, result);
}

/** The result, and the objects that a shallow copy of it shares. */
function partsOf(result: CallResult): object[] {
  const data = "items" in result ? result.items[0]?.data : result.data;
  return [result, result.allowed_next_actions, ...data && typeof data === "object" ? [data] : []];
}

function contentOf(result: CallResult): string {
  const records = "items" in result ? result.items : [result];
  return JSON.stringify([
    result.resource,
    result.at,
    records.map(({ id, state, data }) => [id, state, data]),
  ]);
}

/** Writes a text's outline again from `result`. It shows as much data as the owner's budget had room for. */
function updateOutline(text: string, result: CallResult): string {
  return replaceOutline(text, ({ data, items, omitted }) => {
    const shown = Array.isArray(items) ? items : [];
    const kept = "items" in result ? { ...result, items: result.items.slice(0, shown.length) } : result;
    return {
      ...outlineOf(kept, (_, index) => index === undefined ? data : fieldsOf(shown[index]).data),
      omitted,
    };
  });
}
