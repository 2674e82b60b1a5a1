// The reads that the kit derives from a resource's `get`: its history, and the wait for a change.
import { fieldsOf, pick } from "../../base/objects.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { type Schema, withJsonSchema } from "../../schema/standard-schema.ts";
import { checkFields } from "./check-fields.ts";
import type { Declared, RecordType } from "./operation.ts";
import { NULLABLE_STRING } from "./output-schemas.ts";

/** How long a wait lasts at most. Chat apps and proxies give up on a call between 30 and 60 seconds. */
export const WAIT_MS = 20_000;

const STRING = { type: "string" };

const HISTORY_VIEW = /* @__PURE__ */ schemaOf((value) => ({ value }), {
  type: "object",
  properties: {
    entries: {
      type: "array",
      items: {
        type: "object",
        properties: {
          at: { type: "string", format: "date-time" },
          capability: STRING,
          title: STRING,
          from: NULLABLE_STRING,
          to: STRING,
          version: { anyOf: [STRING, { type: "number" }] },
          caller: STRING,
          client_id: STRING,
          surface: STRING,
          call_id: STRING,
          parent_id: STRING,
          summary: STRING,
        },
        required: ["at", "capability", "title", "from", "to", "surface", "call_id"],
      },
    },
    next_cursor: NULLABLE_STRING,
  },
  required: ["entries", "next_cursor"],
});

const HISTORY_INPUT = /* @__PURE__ */ optionalText(
  "cursor",
  /^\d{1,18}$/,
  "the `next_cursor` of the page before",
);
const WAIT_INPUT = /* @__PURE__ */ optionalText("since", /^[\da-f]{16}$/, "the `stamp` of an earlier result");

/** The declaration of `<name>_history`. */
export function historyDeclaration({ name, hooks: { history } }: RecordType, get: Declared): Declared {
  const options = typeof history === "object" ? history : {};
  checkFields(`${name}_history`, ["when", "scopes", "callers"], options);
  const scopes = [...new Set([...get.scopes ?? [], ...options.scopes ?? []])];
  return {
    ...pick(get, ["tags", "meta"]),
    ...scopes.length && { scopes },
    title: "History",
    description: `Read what has been done to one ${name.replaceAll("_", " ")}, newest first.`,
    input: HISTORY_INPUT,
    view: HISTORY_VIEW,
    allows: options.when,
  };
}

/** The declaration of `<name>_wait`. */
export function waitDeclaration({ name, hooks: { working } }: RecordType, get: Declared): Declared {
  const until = working
    ? `is no longer ${working.states.join(" or ")} or, with \`since\`, until it changes at all`
    : "differs from the `stamp` that is sent as `since`";
  return {
    ...pick(get, ["tags", "meta", "scopes"]),
    title: "Wait",
    description: `Wait until one ${name.replaceAll("_", " ")} ${until}, and then read it. ` +
      `It returns after ${WAIT_MS / 1000} seconds at the latest. Call it again to keep waiting.`,
    input: WAIT_INPUT,
    intent: "poll",
  };
}

/** The schema of an input with one optional field, which the kit itself has given out. */
function optionalText(field: string, pattern: RegExp, what: string): Schema {
  return schemaOf((input) => {
    const text = fieldsOf(input)[field];
    if (text == null || text === "") return { value: {} };
    if (typeof text === "string" && pattern.test(text.trim())) return { value: { [field]: text.trim() } };
    return { issues: [{ path: [field], message: `expected ${what}` }] };
  }, {
    type: "object",
    properties: { [field]: { type: "string", description: what.replace("the", "The") } },
  });
}

function schemaOf(validate: Schema["~standard"]["validate"], json: JsonSchema): Schema {
  return withJsonSchema({ "~standard": { version: 1, vendor: "chat-kit", validate } }, json);
}
