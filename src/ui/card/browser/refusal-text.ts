// The kit writes its own messages for a model or a developer. This file says the same to a person. The reasons that
// an author gives are shown as they are.
import { issuesOf, type Refusal } from "../../runtime/outcome.ts";
import type { ErrorKind } from "../../../contract/wire.ts";
import type { MessageName } from "../messages.ts";
import { card, say } from "./context.ts";
import { defaultLabel } from "./labels.ts";

const BY_KIND: Partial<Record<ErrorKind, MessageName>> = {
  declined: "declined",
  cancelled: "cancelled",
  stale_version: "staleRecord",
  changed: "staleRecord",
  not_checked: "notChecked",
  no_answer: "noResponse",
  chat_app: "chatAppBlocked",
  proxy: "serverRefused",
  body_too_large: "tooLarge",
  invalid_token: "signInAgain",
  insufficient_scope: "scopeMissing",
  no_person: "needsApproval",
  not_approved: "needsApproval",
  key_reused: "keyReused",
  not_needed: "tryShortly",
  busy: "tryShortly",
  ledger: "tryShortly",
  scheduler: "tryShortly",
  issuer_unavailable: "tryShortly",
  aborted: "interrupted",
  timeout: "interrupted",
  lease_lost: "interrupted",
};

/** What the kit says when a rule refuses and gives no reason. These have the same kind as a rule's own reason. */
const BY_MESSAGE: [RegExp, MessageName][] = [
  [/^You may not use \S+( on this \w+)?$|^There is no capability /, "notPermitted"],
  [/^\w+ is not allowed with these arguments$/, "notWithTheseValues"],
  [
    /^The \w+ ".*" (is \S+, and \w+ needs it to be |does not meet the condition for \w+\.$)/,
    "notInThisState",
  ],
  [/^You cannot use \w+ at the moment\.$/, "notPermitted"],
];

/** The lines that explain a refusal, below its headline. */
export function linesOf(error: Refusal): string[] {
  const { code, kind = "", message, details = {} } = error;
  const issues = issuesOf(error).map(({ path, message }) => path ? `${labelAt(path)}: ${message}` : message);
  if (issues.length) return issues;
  const name = BY_KIND[kind] ?? BY_MESSAGE.find(([pattern]) => pattern.test(message))?.[1];
  if (name) return [say(name)];
  if (code === "CONFIRMATION_REQUIRED" && details.url) return [say("needsApproval")];
  // The notice has its own lines for the outcome and the id of an internal error.
  if (code === "INTERNAL" && details.error_id) return [];
  return [withTitles(message)];
}

function labelAt(path: string): string {
  const { fields } =
    card.transport.list().find(({ resource }) => resource === card.state.envelope?.resource) ?? {};
  return defaultLabel(path, fields?.[path]);
}

/** Replaces the name of each tool with its title. */
function withTitles(message: string): string {
  return message.replace(/(?<![\w"])[a-z\d]+(_[a-z\d]+)+(?![\w"])/g, (name) => {
    const title = card.transport.list().find((info) => info.name === name)?.title;
    return title ? `“${title}”` : name;
  });
}
