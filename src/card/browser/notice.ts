import { issuesOf, type Refusal } from "../../app/outcome.ts";
import { humanize } from "../../app/wording.ts";
import type { CapabilityInfo } from "../../core/contract/kit.ts";
import { type Child, h } from "./dom.ts";
import type { RenderContext } from "./schemas.ts";
import { anyValue } from "./values.ts";

const HEADLINES: Record<string, string> = {
  INVALID_INPUT: "Something needs correcting",
  UNAUTHENTICATED: "Not signed in",
  ENTITLEMENT: "Over the limit",
  FORBIDDEN: "Not allowed",
  ILLEGAL_TRANSITION: "That can’t be done now",
  CONFLICT: "Something changed meanwhile",
  INTERNAL: "Something went wrong",
};

/**
 * Draws a refusal. The kit's messages are written for a model, so some are reworded for a person. `subject`
 * names the record, where there are several.
 */
export function notice(
  error: Refusal,
  known: CapabilityInfo[],
  context: RenderContext,
  subject?: string,
): Child {
  const { code, kind, details = {} } = error;
  const box = (tone: string, headline: string, ...rest: Child[]): Child =>
    h(
      "div",
      { class: `notice ${tone}` },
      h("div", {}, h("strong", {}, subject ? `${subject}: ${headline}` : headline), rest),
    );
  if (kind === "declined" || kind === "cancelled") {
    return box("plain", "Nothing was done", h("p", {}, `You ${kind}.`));
  }

  const issues = issuesOf(error).map(({ path, message }) => path ? `${humanize(path)}: ${message}` : message);
  const message = kind === "stale_version"
    ? "Nothing was done. Look it over, and try again if you still want to."
    : error.message.replace(/(?<![\w"])[a-z\d]+(_[a-z\d]+)+(?![\w"])/g, (name) => {
      const title = known.find((info) => info.name === name)?.title;
      return title ? `“${title}”` : name;
    });
  return box(
    /^(ILLEGAL_TRANSITION|CONFLICT|ENTITLEMENT)$/.test(code) ? "waiting" : "bad",
    HEADLINES[code] ?? humanize(code.toLowerCase()),
    (issues.length ? issues : [message]).map((line) => h("p", {}, line)),
    details.outcome === "unknown" && h("p", {}, "It may have gone through, so check before you try again."),
    details.outcome === "applied" && h("p", {}, "The change itself was made."),
    !!details.error_id && h("small", {}, `Reference ${details.error_id}`),
    code === "ENTITLEMENT" && !!error.details && anyValue(details, { ...context, schema: undefined }),
  );
}
