import { isObject } from "../base/objects.ts";
import { quote } from "../base/text.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import { type CapabilityInfo, type Kit, KIT_ARGUMENTS } from "./kit.ts";
import type { OpenSet } from "./wire.ts";
import { groupOf } from "./groups.ts";

/** Something that works, but that clients or models will get wrong. */
export interface LintFinding {
  /** The check that found it. */
  rule: OpenSet<
    | "missing-description"
    | "undescribed-field"
    | "long-name"
    | "too-many-tools"
    | "unreachable-state"
    | "dead-end-state"
    | "crossed-states"
    | "unportable-field-name"
    | "unportable-enum"
    | "missing-prefill"
    | "invalid-example"
    | "unconfirmed-destructive"
    | "drifting-due"
    | "operation-left-out"
    | "nothing-omitted"
  >;
  /** The capability or resource, or `kit`. */
  subject: string;
  /** What is wrong, and how to fix it. */
  message: string;
}

/** How a kit is served, as far as lint cares. */
export interface LintOptions {
  /** Whether MCP gets a tool for each capability, which is the default, or one for each resource. */
  tools?: "flat" | "grouped";
}

/** Reports a finding about one subject. */
export type Report = (rule: LintFinding["rule"], message: string) => void;

/** The checks that need more than the manifest, for each entry of a local kit's list. */
export const declarationChecks: WeakMap<CapabilityInfo, () => LintFinding[]> = new WeakMap();

// The strictest chat apps accept 40 tools, and add a prefix of their own within a name's 64 characters.
const MOST_TOOLS = 40;
const LONGEST_NAME = 40;

/**
 * Finds declarations that clients or models will get wrong. A remote kit gets the checks that its manifest allows.
 *
 * @example
 * ```ts
 * import { type Kit, lintKit } from "@afford/chat-kit";
 *
 * declare const kit: Kit;
 *
 * for (const { subject, message } of lintKit(kit)) console.warn(`${subject}: ${message}`);
 * ```
 */
export function lintKit(kit: Kit, { tools }: LintOptions = {}): LintFinding[] {
  const findings: LintFinding[] = [];
  const on = (subject: string): Report => (rule, message) => findings.push({ rule, subject, message });
  const toolName = (info: CapabilityInfo): string => tools === "grouped" && groupOf(info) || info.name;

  const names = new Set(kit.list().map(toolName));
  if (names.size > MOST_TOOLS) {
    const fix = tools === "grouped" ? "split the kit" : 'serve it with tools: "grouped"';
    on("kit")(
      "too-many-tools",
      `it has ${names.size} tools, and some chat apps accept only ${MOST_TOOLS}; ${fix}`,
    );
  }
  for (const name of names) {
    if (name.length <= LONGEST_NAME) continue;
    on(name)("long-name", `chat apps add a prefix to the name; shorten it to ${LONGEST_NAME} characters`);
  }
  for (const info of kit.list()) {
    lintCapability(info, on(info.name));
    lintInput(info.input_schema, [], on(info.name));
    lintExamples(info, on(info.name));
    findings.push(...declarationChecks.get(info)?.() ?? []);
  }
  return findings;
}

function lintCapability(info: CapabilityInfo, report: Report): void {
  if (!info.description.trim() || info.description === info.title) {
    report("missing-description", "models choose tools by their descriptions; add a `description`");
  }
  const bare = Object.entries(info.input_schema.properties ?? {})
    // Choices, a format or the name `cursor` say enough.
    .filter(([name, field]) => !(field.description || field.enum || field.format || name === "cursor"));
  if (bare.length) {
    report(
      "undescribed-field",
      `models must guess at ${bare.map(([name]) => name).join(", ")}; describe each in the schema`,
    );
  }
  const { from = [], to = [] } = info;
  if (to.length > 1 && to.length === from.length && to.every((state) => from.includes(state))) {
    report(
      "crossed-states",
      "this declares a transition from each of its states to every other; if the record keeps its state, leave `to` out",
    );
  }
  if (info.intent === "destructive" && !info.confirms) {
    report("unconfirmed-destructive", "a model can do this without asking anyone; add `confirm`");
  }
}

/** One schema that a model provider refuses fails the whole request, with every other tool in it. */
function lintInput(schema: unknown, path: string[], report: Report): void {
  if (!isObject(schema)) return;
  const { properties = {}, anyOf = [], items, additionalProperties, enum: values }: JsonSchema = schema;
  if (values?.some((value) => typeof value !== "string")) {
    const fix = "use strings, or a number with a range";
    report("unportable-enum", `Gemini takes only strings as the choices of ${path.join(".")}; ${fix}`);
  }
  for (const [name, field] of Object.entries(properties)) {
    if (!/^[\w.-]{1,64}$/.test(name)) {
      const fix = "use up to 64 letters, digits, _, . and -";
      report("unportable-field-name", `Anthropic refuses the field name ${quote(name)}; ${fix}`);
    }
    lintInput(field, [...path, name], report);
  }
  for (const inner of [...anyOf, items, additionalProperties]) lintInput(inner, path, report);
}

/** Reports each example that lacks a required argument. Only a local kit can check the rest of an example. */
function lintExamples(info: CapabilityInfo, report: Report): void {
  for (const [index, example] of info.examples?.entries() ?? []) {
    const missing = missingArgument(info, example);
    if (missing) report("invalid-example", `example ${index + 1} fails (${missing}: required); fix it`);
  }
}

/** A required argument that an example lacks. It may leave out the kit's own. */
export function missingArgument({ input_schema }: CapabilityInfo, example: object): string | undefined {
  return input_schema.required?.find((name) =>
    !(name in example) && name !== "id" && !KIT_ARGUMENTS.includes(name)
  );
}

const linted = new WeakSet<Kit>();
const MOST_PRINTED = 10;

/** Prints a kit's findings to stderr, the first time that a server serves it. */
export function printLint(kit: Kit, options: LintOptions & { lint?: boolean }, servesTools = true): void {
  if (options.lint === false || linted.has(kit)) return;
  linted.add(kit);
  const findings = lintKit(kit, options)
    .filter(({ rule }) => servesTools || rule !== "too-many-tools" && rule !== "long-name");
  printFindings(findings, "lintKit(kit)");
}

/** Prints the first findings to stderr. `source` is what lists them all. */
export function printFindings(findings: LintFinding[], source: string): void {
  const lines = findings.map(({ subject, message }) => `${subject}: ${message}`);
  const more = lines.splice(MOST_PRINTED).length;
  if (more) lines.push(`and ${more} more; ${source} lists them, and lint: false hides them`);
  // Names may come from another server's manifest or document, and must not control the terminal.
  const text = lines.map((line) => `chat-kit lint: ${line.replace(/\p{Cc}/gu, " ")}`).join("\n");
  if (text) console.error(text);
}
