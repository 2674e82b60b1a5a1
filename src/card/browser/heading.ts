import { pollOf } from "../../app/polling.ts";
import { humanize } from "../../app/wording.ts";
import type { CapabilityInfo } from "../../core/contract/kit.ts";
import { type CallResult, STATELESS } from "../../core/contract/wire.ts";
import { button, type Child, h } from "./dom.ts";
import { reference, split } from "./record.ts";
import { badge } from "./scalars.ts";
import type { Look } from "./schemas.ts";

/** The words at the top of a card. */
export interface Heading {
  title: string;
  /** The line above it. */
  context?: string;
  state?: string;
  live?: boolean;
  /** The name of what the back button returns to. */
  back?: string;
}

/** What a result is called. */
export function headingOf(result: CallResult, known: CapabilityInfo[], look: Look): Heading {
  const { resource } = result;
  const { title = humanize(resource) } =
    known.find(({ name }) => name === ("items" in result ? `${resource}_list` : resource)) ?? {};
  if ("items" in result) return { title };
  const { name } = split(result, look);
  const stateless = result.state === STATELESS;
  const context = stateless ? title : reference(result);
  return {
    title: name ?? context,
    context: name && context,
    state: stateless ? undefined : result.removed ? "removed" : result.state,
    live: !!pollOf(result),
  };
}

/** The top of a card. */
export function heading(
  { title, context, state, live, back }: Heading,
  goBack: () => void,
  aside: Child,
): Child {
  const mark = state && badge(state);
  if (mark && live) mark.classList.add("live");
  return [
    back && button(undefined, "back", goBack, { "aria-label": `Back to ${back}`, title: `Back to ${back}` }),
    h(
      "div",
      { class: "titles" },
      context && h("p", {}, context),
      h("h1", { tabindex: -1, dir: "auto" }, title),
    ),
    mark,
    aside,
  ];
}
