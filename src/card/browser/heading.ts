import { pollOf } from "../../app/polling.ts";
import { humanize } from "../../app/wording.ts";
import type { CapabilityInfo } from "../../core/contract/kit.ts";
import { type CallResult, STATELESS } from "../../core/contract/wire.ts";
import { button, type Child, h } from "./dom.ts";
import { nameAndFields, reference } from "./record.ts";
import { badge } from "./scalars.ts";
import type { RenderContext } from "./schemas.ts";

/** The words at the top of a card. */
export interface Heading {
  title: string;
  /** The line above it. */
  overline?: string;
  state?: string;
  live?: boolean;
  /** The name of what the back button returns to. */
  back?: string;
}

/** What a result is called. */
export function headingOf(result: CallResult, known: CapabilityInfo[], context: RenderContext): Heading {
  const { resource } = result;
  const { title = humanize(resource) } =
    known.find(({ name }) => name === ("items" in result ? `${resource}_list` : resource)) ?? {};
  if ("items" in result) {
    const { items, refused } = result;
    return refused
      ? { title: `${items.length} done, ${refused.length} refused`, overline: title }
      : { title };
  }
  const { name } = nameAndFields(result, context);
  const stateless = result.state === STATELESS;
  const overline = stateless ? title : reference(result);
  return {
    title: name ?? overline,
    overline: name && overline,
    state: stateless ? undefined : result.removed ? "removed" : result.state,
    live: !!pollOf(result),
  };
}

/** The top of a card. */
export function heading(
  { title, overline, state, live, back }: Heading,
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
      overline && h("p", {}, overline),
      h("h1", { tabindex: -1, dir: "auto" }, title),
    ),
    mark,
    aside,
  ];
}
