import { type ComponentChildren, h } from "preact";
import type { ErrorKind } from "../../../contract/wire.ts";
import { issuesOf, type Refusal } from "../../runtime/outcome.ts";
import { humanize } from "../../runtime/wording.ts";
import { ENGLISH, type MessageName } from "../messages.ts";
import { card, say } from "./context.ts";
import { Value } from "./values/value.tsx";
import { entitlementEntry, viewOf } from "./values/view.ts";

const REWORDED_KINDS: Partial<Record<ErrorKind, MessageName>> = {
  declined: "declined",
  cancelled: "cancelled",
  stale_version: "staleRecord",
  no_answer: "noResponse",
  chat_app: "chatAppBlocked",
  proxy: "serverRefused",
};

/** A box with an error or a warning. */
export function Notice(
  { tone, headline, children }: { tone: string; headline: string; children?: ComponentChildren },
): ComponentChildren {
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
export function RefusalNotice({ error, subject }: { error: Refusal; subject?: string }): ComponentChildren {
  const { code, kind, details = {} } = error;
  const view = viewOf(card.state.envelope?.resource ?? "");
  const wasChoice = kind === "declined" || kind === "cancelled";
  const headline = wasChoice ? say("nothingDone") : headlineOf(code);
  const tone = wasChoice
    ? "plain"
    : /^(ILLEGAL_TRANSITION|CONFLICT|ENTITLEMENT)$/.test(code)
    ? "waiting"
    : "bad";
  return (
    <Notice tone={tone} headline={subject ? `${subject}: ${headline}` : headline}>
      {linesOf(error).map((line) => <p>{line}</p>)}
      {details.outcome === "unknown" && <p>{say("outcomeUnknown")}</p>}
      {details.outcome === "applied" && <p>{say("outcomeApplied")}</p>}
      {!!details.error_id && <small>{say("errorId", { id: String(details.error_id) })}</small>}
      {code === "ENTITLEMENT" && error.details && <Value entry={entitlementEntry(details, view)} />}
    </Notice>
  );
}

/** A known error code has a message of the same name, in capitals. Any other code is shown as words. */
function headlineOf(code: string): string {
  return /^[A-Z]/.test(code) && code in ENGLISH ? say(code as MessageName) : humanize(code.toLowerCase());
}

/** Why what is shown could not be kept up to date. */
export function RefreshNotice({ error }: { error: Refusal }): ComponentChildren {
  const isGone = error.code === "NOT_FOUND";
  return (
    <Notice tone="waiting" headline={say(isGone ? "recordGone" : "outOfDate")}>
      <p>{isGone ? say("recordGoneDetail") : linesOf(error)[0]}</p>
    </Notice>
  );
}

/** The kit's messages are written for a model or a developer, so some are reworded for a person. */
function linesOf(error: Refusal): string[] {
  const issues = issuesOf(error).map(({ path, message }) => path ? `${humanize(path)}: ${message}` : message);
  if (issues.length) return issues;
  const reworded = REWORDED_KINDS[error.kind ?? ""];
  if (reworded) return [say(reworded)];
  return [error.message.replace(/(?<![\w"])[a-z\d]+(_[a-z\d]+)+(?![\w"])/g, (name) => {
    const title = card.transport.list().find((info) => info.name === name)?.title;
    return title ? `“${title}”` : name;
  })];
}
