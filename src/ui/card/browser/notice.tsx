import { type ComponentChildren, h } from "preact";
import { isWebLink } from "../../runtime/environment.ts";
import type { Refusal } from "../../runtime/outcome.ts";
import { humanize } from "../../runtime/wording.ts";
import { ENGLISH, type MessageName } from "../messages.ts";
import { card, say } from "./context.ts";
import { linesOf } from "./refusal-text.ts";
import { WebLink } from "./values/scalar.tsx";
import { Value } from "./values/value.tsx";
import { entitlementEntry, viewOf } from "./values/view.ts";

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
      {code === "CONFIRMATION_REQUIRED" && isWebLink(`${details.url}`) && (
        <p>
          <WebLink href={`${details.url}`} label={say("review")} />
        </p>
      )}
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
