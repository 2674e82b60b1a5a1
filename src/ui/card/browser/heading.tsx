import { type ComponentChildren, Fragment, h } from "preact";
import { humanize } from "../../runtime/wording.ts";
import { type CallResult, STATELESS } from "../../../contract/wire.ts";
import { Button } from "./buttons.tsx";
import { card, say } from "./context.ts";
import { Badge } from "./values/scalar.tsx";
import { kindAndId, nameEntryOf, viewOf } from "./values/view.ts";

/** The title at the top of a card. */
export interface Titles {
  title: string;
  /** The small line above the title. */
  overline?: string;
}

/** Returns the title for a result. */
export function titlesOf(result: CallResult): Titles {
  const [{ resource }, known] = [result, card.transport.list()];
  const { title = humanize(resource) } =
    known.find(({ name }) => name === ("items" in result ? `${resource}_list` : resource)) ?? {};
  if ("items" in result) {
    const { items, refused, total } = result;
    if (refused) {
      return { title: say("bulkResult", { done: items.length, refused: refused.length }), overline: title };
    }
    return { title, overline: total ? say("shownOfTotal", { shown: items.length, total }) : undefined };
  }
  const name = nameEntryOf(result, viewOf(resource));
  const kind = result.state === STATELESS ? title : kindAndId(result);
  return name ? { title: String(name.value), overline: kind } : { title: kind };
}

/** The top of a card. `children` are placed after the title and the badge. */
export function Heading(
  { titles: { title, overline }, result, children }: {
    titles: Titles;
    result?: CallResult;
    children?: ComponentChildren;
  },
): ComponentChildren {
  const { store, page, state: { previous } } = card;
  const record = result && !("items" in result) && result.state !== STATELESS ? result : undefined;
  const backLabel = result && previous && say("backTo", { title: titlesOf(previous).title });

  async function back(): Promise<void> {
    if (page) return page.back();
    await store.back();
    // The store refreshes the previous result only if this card made a write. Someone else may have changed
    // it too.
    if (store.getSnapshot().envelope?.at === previous!.at) store.refresh();
  }
  return (
    <>
      {backLabel && (
        <Button
          class="back"
          aria-label={backLabel}
          title={backLabel}
          onPress={back}
        />
      )}
      <div class="titles">
        {overline && <p>{overline}</p>}
        <h1 id="title" tabIndex={-1} dir="auto">{title}</h1>
      </div>
      {record && (
        <Badge
          state={record.state}
          removed={record.removed}
          live={record.allowed_next_actions.some(({ intent }) => intent === "poll")}
        />
      )}
      {children}
    </>
  );
}
