import { safeFileName } from "../../base/file-name.ts";
import { isObject } from "../../base/objects.ts";
import { clip } from "../../base/text.ts";
import {
  type Action,
  type Attachment,
  type CallResult,
  type Envelope,
  type ErrorBody,
  type ListEnvelope,
  STATELESS,
} from "../../contract/wire.ts";
import { sanitize, sanitizedJson, sanitizeLines, shellWord } from "./sanitize.ts";

const CELL_WIDTH = 40;

/** The advice after a write whose outcome is unknown. */
export const UNKNOWN_OUTCOME = "The change may have been made. Check whether it was before you try again.";

/** The advice after a write whose outcome is unknown, with the key to try again with if the error has one. */
export function unknownOutcomeAdvice({ details }: ErrorBody["error"]): string {
  const key = details?.idempotency_key;
  if (typeof key !== "string") return UNKNOWN_OUTCOME;
  return `The change may have been made. To try again, repeat the command with ${retryFlag(key)}`;
}

/** The flag that makes a second try the same write as the first. */
export function retryFlag(key: string): string {
  return `--idempotency-key ${sanitize(shellWord(key))}`;
}

/** Gives the commands that make these calls. */
export type NextCommands = (actions?: Action[]) => string[];

/** A result for a person to read. `saved` says whether its attachments have gone somewhere. */
export function renderResult(result: CallResult, commands: NextCommands, saved: boolean): string {
  const files = "items" in result || saved ? [] : result.attachments ?? [];
  return paragraphs(
    ..."items" in result ? pageParagraphs(result) : recordParagraphs(result, commands),
    section("Entitlement:", result.entitlement === undefined ? [] : outline(result.entitlement)),
    attachmentsSection(files),
    section("Ignored arguments:", result.ignored?.map((path) => sanitize(path)) ?? []),
    section("Next:", commands(result.allowed_next_actions)),
  );
}

/** A refusal for a person to read. */
export function renderError(error: ErrorBody["error"], advice: string | undefined, next: string[]): string {
  const line = errorLine(error);
  return paragraphs(advice ? [line, advice] : [line], section("Next:", next));
}

/** The lines that name the files which were not saved. */
export function attachmentsSection(files: Attachment[]): string[] {
  const lines = files.map(({ name, mime_type }) => sanitize(`${safeFileName(name)} (${mime_type})`));
  return section("Attachments, which --output saves:", lines);
}

function errorLine({ code, message, details }: ErrorBody["error"]): string {
  const id = details?.error_id ? ` (error id ${details.error_id})` : "";
  return sanitize(`${code}: ${message}${id}`);
}

function recordParagraphs(result: Envelope, commands: NextCommands): string[][] {
  return [
    record(result),
    section("Blocked:", result.blocked?.map(({ title, reason }) => sanitize(`${title}: ${reason}`)) ?? []),
    section("Related:", commands(result.links)),
  ];
}

/** A list, or the result of a bulk call. */
function pageParagraphs(page: ListEnvelope): string[][] {
  const { resource, items, total, refused } = page;
  if (!refused) {
    const rows = items.length ? table(page) : [sanitize(`No ${resource} was found`)];
    return [rows, total ? [sanitize(`Showing ${items.length} of ${total}`)] : []];
  }
  const refusals = refused.flatMap(({ id, error }) => [
    `${inline(id)}: ${errorLine(error)}`,
    ...error.details?.outcome ? [indent(unknownOutcomeAdvice(error))] : [],
  ]);
  return [
    [`${items.length} done, ${refused.length} refused`],
    items.length ? table(page) : [],
    section("Refused:", refusals),
  ];
}

/** Groups of lines, with a blank line between them. */
export function paragraphs(...all: string[][]): string {
  return all.filter((lines) => lines.length).map((lines) => `${lines.join("\n")}\n`).join("\n");
}

function section(heading: string, lines: string[]): string[] {
  return lines.length ? [heading, ...lines.map(indent)] : [];
}

function indent(line: string): string {
  return `  ${line}`;
}

function record({ resource, id, state, version, replayed, removed, data }: Envelope): string[] {
  const notes = [version !== undefined && `version ${version}`, replayed && "replayed"].filter(Boolean);
  const heading = [
    resource,
    id != null && id,
    removed ? "was removed" : state !== STATELESS && `is ${state}`,
    notes.length && `(${notes.join(", ")})`,
  ];
  return [sanitize(heading.filter(Boolean).join(" ")), ...outline(data).map(indent)];
}

/** A value as indented lines. Each line of a long text has a bar before it, so that it can't be mistaken for a command. */
function outline(value: unknown): string[] {
  if (!needsLines(value)) return [inline(value)];
  if (typeof value === "string") return sanitizeLines(value).split("\n").map((line) => `| ${line}`);
  if (Array.isArray(value)) {
    return value.flatMap((item) => outline(item).map((line, at) => at ? indent(line) : `- ${line}`));
  }
  return Object.entries(value as object).flatMap(([key, field]) =>
    needsLines(field) ? section(`${sanitize(key)}:`, outline(field)) : `${sanitize(key)}: ${inline(field)}`
  );
}

function needsLines(value: unknown): boolean {
  if (typeof value === "string") return value.includes("\n");
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

function inline(value: unknown): string {
  return typeof value === "string" ? sanitize(value) : value === undefined ? "" : sanitizedJson(value);
}

function table({ items }: ListEnvelope): string[] {
  const views = items.map(({ data }) => new Map(Object.entries(isObject(data) ? data : { data })));
  const keys = [...new Set(views.flatMap((view) => [...view.keys()]))];
  const rows = [
    ["id", "state", ...keys].map(inline),
    // An id is never cut, since the next command needs it.
    ...items.map(({ id, state, removed }, at) => [
      inline(id),
      removed ? "removed" : inline(state),
      ...keys.map((key) => clip(inline(views[at].get(key)), CELL_WIDTH)),
    ]),
  ];
  const widths = rows[0].map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column].length), 0)
  );
  return rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])).join("  ").trimEnd());
}
