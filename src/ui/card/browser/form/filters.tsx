import { type ComponentChildren, h } from "preact";
import { pick } from "../../../../base/objects.ts";
import type { Action } from "../../../../contract/wire.ts";
import { Button } from "../buttons.tsx";
import { card, say } from "../context.ts";
import type { Draft, ObjectDraft } from "../draft/draft.ts";
import { ObjectFields } from "./fields.tsx";
import { formDraftOf, inputOf } from "../draft/input.ts";
import { placeIssues } from "../draft/open-form.ts";
import { readForm } from "../draft/read.ts";
import { controlOf, type Scope } from "../draft/single.ts";

/** The most filters that a card in a chat shows without collapsing them. */
const MAX_OPEN_FILTERS = 3;

/** The filters of the shown list, with what has been typed in them since it was read. */
let shown: { key: string; draft: ObjectDraft } | undefined;

/** A list's own read, with none of its filters. */
function unfiltered(read: Action, tool: string | undefined): Action {
  return { ...read, args: read.capability === tool ? {} : pick(read.args, ["action"]) };
}

/** Whether a list's read has any filter. */
export function isFiltered({ args }: Action): boolean {
  return Object.keys(args).some((name) => name !== "action" && name !== "cursor");
}

/** The controls for a list's filters and sort, which are the fields of its input. */
export function Filters({ read }: { read: Action }): ComponentChildren {
  const { store, page, redraw } = card;
  const info = store.capabilityOf(read);
  const list = unfiltered(read, info?.name);
  const input = inputOf(list, info);
  if (!input) return null;
  const key = JSON.stringify([input, read.args]);
  if (shown?.key !== key) shown = { key, draft: formDraftOf(input, info, read.args) };
  const { draft } = shown;

  const scope: Scope = { locale: card, hints: info?.fields, holders: [], isFilter: true };
  const isMenu = (part: Draft): boolean =>
    part.kind === "choices" ||
    part.kind === "single" && ["choice", "reference"].includes(controlOf(part, scope));
  async function apply(byMenu?: boolean): Promise<void> {
    const args = readForm(draft, scope);
    if (args && !await store.act(list, args)) {
      const { error } = store.getSnapshot();
      if (error && placeIssues(draft, error)) store.dismiss();
      // A menu that kept its choice would look as if that had been applied.
      else if (byMenu) shown = undefined;
    }
    redraw();
  }

  const form = (
    <form class="filters" noValidate aria-label={say("filters")}>
      <ObjectFields
        draft={draft}
        scope={{ ...scope, edited: (part) => isMenu(part) ? apply(true) : redraw() }}
      />
      <div class="buttons">
        {!draft.fields.every(isMenu) && <Button type="submit" onPress={apply}>{say("apply")}</Button>}
        {isFiltered(read) && !input.required?.length && (
          <Button class="link" onPress={() => store.act(list)}>{say("clear")}</Button>
        )}
      </div>
    </form>
  );
  if (page || draft.fields.length <= MAX_OPEN_FILTERS) return form;
  return (
    <details class="fold" open={isFiltered(read)}>
      <summary>{say("filters")}</summary>
      {form}
    </details>
  );
}
