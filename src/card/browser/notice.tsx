import { issuesOf, type Refusal } from "../../app/outcome.ts";
import { humanize } from "../../app/wording.ts";
import { isConnectionError } from "../../remote/outcome.ts";
import type { MessageName } from "../messages.ts";
import { card, say } from "./context.ts";
import { type Content, h } from "./dom.ts";
import { Value } from "./values/value.tsx";
import { entitlementEntry, viewOf } from "./values/view.ts";

const HEADLINES: Record<string, MessageName | undefined> = {
  INVALID_INPUT: "invalidInput",
  UNAUTHENTICATED: "unauthenticated",
  ENTITLEMENT: "entitlement",
  FORBIDDEN: "forbidden",
  NOT_FOUND: "notFound",
  ILLEGAL_TRANSITION: "illegalTransition",
  CONFLICT: "conflict",
  RATE_LIMITED: "rateLimited",
  UNAVAILABLE: "unavailable",
  INTERNAL: "internal",
};

const REWORDED_KINDS: Record<string, MessageName | undefined> = {
  declined: "declined",
  cancelled: "cancelled",
  stale_version: "lookAgain",
  no_answer: "noAnswer",
  chat_app: "appRefused",
  proxy: "serverRefused",
};

/** Something that the person must know. */
export function Notice(
  { tone, headline, children }: { tone: string; headline: string; children?: Content },
): Content {
  return (
    <div class={`notice ${tone}`}>
      <div>
        <strong>{headline}</strong>
        {children}
      </div>
    </div>
  );
}

/** A refusal. `subject` names the record, where there are several. */
export function RefusalNotice({ error, subject }: { error: Refusal; subject?: string }): Content {
  const { code, kind, details = {} } = error;
  const view = viewOf(card.state.envelope?.resource ?? "");
  const wasChoice = kind === "declined" || kind === "cancelled";
  const known = wasChoice ? "nothingDone" : HEADLINES[code];
  const headline = known ? say(known) : humanize(code.toLowerCase());
  const tone = wasChoice
    ? "plain"
    : /^(ILLEGAL_TRANSITION|CONFLICT|ENTITLEMENT)$/.test(code)
    ? "waiting"
    : "bad";
  return (
    <Notice tone={tone} headline={subject ? `${subject}: ${headline}` : headline}>
      {linesOf(error).map((line) => <p>{line}</p>)}
      {details.outcome === "unknown" && <p>{say("mayHaveGoneThrough")}</p>}
      {details.outcome === "applied" && <p>{say("wasMade")}</p>}
      {!!details.error_id && <small>{say("reference", { id: String(details.error_id) })}</small>}
      {code === "ENTITLEMENT" && error.details && <Value entry={entitlementEntry(details, view)} />}
    </Notice>
  );
}

/** Why what is shown could not be kept up to date. */
export function RefreshNotice({ error }: { error: Refusal }): Content {
  const isGone = error.code === "NOT_FOUND";
  return (
    <Notice tone="waiting" headline={say(isGone ? "gone" : "outOfDate")}>
      <p>{isGone ? say("goneDetail") : linesOf(error)[0]}</p>
    </Notice>
  );
}

/** The kit's messages are written for a model or a developer, so some are reworded for a person. */
function linesOf(error: Refusal): string[] {
  const issues = issuesOf(error).map(({ path, message }) => path ? `${humanize(path)}: ${message}` : message);
  if (issues.length) return issues;
  const reworded = REWORDED_KINDS[error.kind ?? ""];
  if (reworded) return [say(reworded)];
  if (isConnectionError(error)) return [say(error.code === "INTERNAL" ? "noAnswer" : "serverRefused")];
  return [error.message.replace(/(?<![\w"])[a-z\d]+(_[a-z\d]+)+(?![\w"])/g, (name) => {
    const title = card.transport.list().find((info) => info.name === name)?.title;
    return title ? `“${title}”` : name;
  })];
}
