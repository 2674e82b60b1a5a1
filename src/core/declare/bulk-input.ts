import { andThen } from "../../base/awaitable.ts";
import type { Input, ParsedInput } from "../../schema/input.ts";
import { type Issue, issueAt, mismatch } from "../../schema/issues.ts";
import { repair } from "../../schema/repair.ts";
import { shapeOf } from "../../schema/shape.ts";
import { MAX_BULK } from "../../contract/kit.ts";
import { checkId, ownArgument } from "./own-arguments.ts";

const IDS = { type: "array", items: { type: "string" }, minItems: 1, maxItems: MAX_BULK };
const IDS_SHAPE = /* @__PURE__ */ shapeOf(IDS);

/** A transition's input, with `ids` beside it. */
export function withIds({ shape, json, parse }: Input, resource: string): Input {
  const ids = { ...IDS, description: `The id of each ${resource}` };
  return {
    shape,
    json: { ...json, properties: { ids, ...json.properties }, required: ["ids", ...json.required ?? []] },
    parse({ ids: sent, ...others }, rules) {
      const issues: Issue[] = [];
      const ids = readIds(rules.repairs ? repair(sent, IDS_SHAPE, false, true) : sent, issues);
      const absent = sent === undefined ? [...rules.absent, "ids"] : rules.absent;
      return andThen(parse(others, { ...rules, absent }), (parsed): ParsedInput => {
        if (parsed.issues || issues.length) return { issues: [...issues, ...parsed.issues ?? []] };
        return { ...parsed, value: { ...parsed.value as object, ids }, args: { ids, ...parsed.args } };
      });
    },
  };
}

function readIds(sent: unknown, issues: Issue[]): string[] {
  if (!Array.isArray(sent)) {
    issues.push(mismatch(sent, IDS_SHAPE, ["ids"]));
    return [];
  }
  if (sent.length < 1 || sent.length > MAX_BULK) {
    issues.push(issueAt(["ids"], "invalid_value", `expected 1 to ${MAX_BULK} ids, received ${sent.length}`));
    return [];
  }
  return sent.map((value, index) => {
    const [path, before] = [`ids.${index}`, issues.length];
    const id = ownArgument(path, value, issues);
    if (id === undefined && issues.length === before) {
      issues.push(issueAt([path], "invalid_value", "expected an id, received a blank"));
    }
    checkId(path, id, issues);
    return id ?? "";
  });
}
