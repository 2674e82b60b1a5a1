import { fieldsOf } from "../../base/objects.ts";
import { describeEnvelope } from "../../contract/describe.ts";
import { outlineOf, replaceOutline } from "../../contract/outline.ts";
import type { CallResult } from "../../contract/wire.ts";

/**
 * How many characters are cached, so that a copy of a result finds its text. The latest text is kept whatever
 * its size.
 */
const MAX_CHARACTERS = 4_000_000;

/** The texts that an owner sent with its results. */
export interface OwnerTexts {
  /** Keeps the text of a result, unless it is the default one. */
  remember(result: CallResult, text: string): void;
  /** The owner's text for a result or a copy of it. It is the default text if the data has changed. */
  describe(result: CallResult): string;
}

interface Entry {
  /** What the text was written from. */
  content: string;
  /** The outline that the result had when it arrived, without data. */
  outline: string;
  text: string;
}

/** Finds a text by the result's content, since a wrapper may copy a result or change it in place. */
export function createOwnerTexts(): OwnerTexts {
  // The key is the content itself. With a hash, a collision would show one record's text for another.
  const recent = new Map<string, Entry>();
  // A result that was not copied keeps its text for as long as it lives.
  const originals = new WeakMap<CallResult, Entry>();
  let characters = 0;

  function forget({ content, outline, text }: Entry): void {
    recent.delete(content);
    characters -= content.length + outline.length + text.length;
  }

  return {
    remember(result, text): void {
      if (text === describeEnvelope(result)) return;
      const [content, outline] = [contentOf(result), JSON.stringify(outlineOf(result))];
      const entry = { content, outline, text };
      if (recent.has(content)) forget(recent.get(content)!);
      characters += content.length + outline.length + text.length;
      for (const oldest of recent.values()) {
        if (characters <= MAX_CHARACTERS) break;
        forget(oldest);
      }
      recent.set(content, entry);
      originals.set(result, entry);
    },
    describe(result): string {
      const content = recent.size ? contentOf(result) : "";
      const entry = originals.get(result) ?? recent.get(content);
      if (entry?.content !== content) return describeEnvelope(result);
      return entry.outline === JSON.stringify(outlineOf(result))
        ? entry.text
        : updateOutline(entry.text, result);
    },
  };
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
