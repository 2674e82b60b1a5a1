// The text of `skillOf`. A model already has each tool's description and schema, so this says only how the
// tools fit together.
import { type CapabilityInfo, localName } from "../contract/kit.ts";
import { groupOf } from "../contract/groups.ts";

/** Each rule, and the capabilities that make it worth its tokens. */
const RULES: [applies: (info: CapabilityInfo) => unknown, rule: string][] = [
  [
    ({ from }) => from,
    "A record's `allowed_next_actions` are the calls that this person may make now. Choose from them. " +
    "`blocked` says why this person can't run a transition. Tell them the reason, and don't try it.",
  ],
  [
    ({ kind }) => kind === "transition",
    "If a record has a `version`, send it as `if_version`. On CONFLICT, read the record again before you retry.",
  ],
  [
    ({ confirms }) => confirms,
    "A call marked *confirms* runs only once it is confirmed. If it fails with CONFIRMATION_REQUIRED, it has " +
    "changed nothing. Do what the error says, such as giving the person its link.",
  ],
  [
    ({ idempotency_key }) => idempotency_key,
    "For a call marked *key*, make up a unique `idempotency_key`. Send the same key if you retry, and a new one " +
    "for a new change.",
  ],
  [
    ({ kind }) => kind === "bulk",
    "A call with `ids` may succeed for some records and refuse others. Read `refused`.",
  ],
  [
    ({ read_only }) => !read_only,
    "If a write ends with no clear result, it may have been made. Read the data before you repeat the write.",
  ],
];

/** A guide to these capabilities, as Markdown. It mentions no other capability. */
export function guideOf(capabilities: CapabilityInfo[], isGrouped: boolean): string {
  const nameOf = (info: CapabilityInfo): string =>
    `\`${isGrouped && groupOf(info) ? `${groupOf(info)} action=${localName(info)}` : info.name}\``;
  const isStateless = ({ name, resource }: CapabilityInfo): boolean => name === resource;
  const resources = new Set(
    capabilities.filter((info) => !isStateless(info)).map(({ resource }) => resource),
  );
  const sections = [
    section("Rules", RULES.filter(([applies]) => capabilities.some(applies)).map(([, rule]) => rule)),
    ...[...resources].map((name) =>
      section(name, resourceLines(capabilities.filter(({ resource }) => resource === name), nameOf))
    ),
    section("Other tools", capabilities.filter(isStateless).map((info) => nameOf(info) + notesOn(info))),
  ];
  return sections.filter(Boolean).join("\n") || "There are no tools that you may use.\n";
}

function section(heading: string, lines: string[]): string {
  return lines.length ? `## ${heading}\n\n${lines.map((line) => `- ${line}\n`).join("")}` : "";
}

function resourceLines(own: CapabilityInfo[], nameOf: (info: CapabilityInfo) => string): string[] {
  const ofKind = (...kinds: string[]): CapabilityInfo[] =>
    own.filter(({ kind = "" }) => kinds.includes(kind));
  const reads = ofKind("list", "get", "query", "history");
  const [wait] = ofKind("wait");
  const working = own.find((info) => info.working)?.working;

  function transitionLine(transition: CapabilityInfo): string {
    const bulk = ofKind("bulk").find(({ name }) => name === `${transition.name}_many`);
    const from = transition.from?.join(" or ");
    const to = transition.removes ? "removed" : transition.to?.join(" or ");
    const states = to ? `${from} → ${to}` : `while ${from}`;
    const line = `${nameOf(transition)}: ${states}${notesOn(transition)}`;
    return bulk ? `${line}. For several: ${nameOf(bulk)}` : line;
  }

  return [
    reads.length ? `Read with ${reads.map((info) => nameOf(info) + notesOn(info, false)).join(", ")}` : [],
    ofKind("create").map((info) => `${nameOf(info)}: creates a record${notesOn(info)}`),
    ofKind("transition").map(transitionLine),
    wait && working
      ? `While it is ${working.states.join(" or ")}, a job is running. Call ${
        nameOf(wait)
      } until the job ends`
      : [],
  ].flat();
}

/** What a call needs beside a record's id. */
function notesOn(info: CapabilityInfo, withInputs = true): string {
  const inputs = info.input_schema.required?.filter((name) => name !== "id" && name !== "idempotency_key") ??
    [];
  const notes = [
    withInputs && inputs.length && `needs ${inputs.join(", ")}`,
    info.scopes?.length && `scope ${info.scopes.join(" and ")}`,
    info.confirms && "*confirms*",
    info.idempotency_key && "*key*",
  ].filter(Boolean);
  return notes.length ? ` (${notes.join("; ")})` : "";
}
