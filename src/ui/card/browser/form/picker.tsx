import { type ComponentChildren, Fragment, h } from "preact";
import { useMemo } from "preact/hooks";
import { nextPageOf, pushResult, type StackEntry } from "../../../runtime/back-stack.ts";
import { readOutcomeOf, resultFields } from "../../../runtime/outcome.ts";
import { reread } from "../../../runtime/reread.ts";
import type { Action } from "../../../../contract/wire.ts";
import { card, say } from "../context.ts";
import { nameOfRecord } from "../values/record-names.ts";
import { recordNameOf, viewOf } from "../values/view.ts";
import { blankLabel, type ControlProps, TextBox } from "./controls.tsx";

const SEARCH_FIELDS = ["q", "query", "search", "text", "name", "title"];
const TYPING_PAUSE_MS = 250;

/** What one picker has read of its list. */
interface Choices {
  list?: StackEntry;
  search: string;
  /** The latest read. Responses to earlier reads are ignored. */
  reading?: Promise<unknown>;
  /** Whether the whole list is longer than one page. */
  isLong?: boolean;
  /** Whether the list can't be read by this person. */
  isMissing?: boolean;
}

async function show(choices: Choices, reading: Promise<StackEntry | undefined>): Promise<void> {
  const list = await (choices.reading = reading);
  if (choices.reading !== reading) return;
  choices.reading = undefined;
  choices.list = list ?? choices.list;
  choices.isMissing = !choices.list;
  choices.isLong ||= !!list && !!nextPageOf(list.envelope);
  card.redraw();
}

/** Reads the first page of a list, or the next page of the one that is shown. */
function load(choices: Choices, read: Action): void {
  const reading = readOutcomeOf(card.transport, read);
  show(choices, reading.then(({ result }) => result && pushResult(choices.list, result, read)));
}

/** Reads the loaded pages again, since records may have been added. */
function reload(choices: Choices): void {
  if (!choices.list || choices.reading) return;
  show(choices, reread(card.transport, card.reads, choices.list).then(({ entry }) => entry));
}

/**
 * A menu of the records in a resource's list. If this person can't read the list, it is a text box for the
 * id.
 */
export function Picker(props: ControlProps): ComponentChildren {
  const { draft, scope, text, enter, attributes } = props;
  const resource = scope.hints![draft.path].references!;
  const list = card.reads.named(resource, "list", {}, card.state.envelope);
  const choices = useMemo(() => {
    const choices: Choices = { search: "" };
    load(choices, list);
    return choices;
  }, [draft]);
  if (choices.isMissing) return <TextBox {...props} />;

  const searchField = SEARCH_FIELDS.find((name) =>
    card.store.capabilityOf(list)?.input_schema.properties?.[name]
  );
  function search(typed: string): void {
    choices.search = typed;
    const args = typed.trim() ? { ...list.args, [searchField!]: typed.trim() } : list.args;
    setTimeout(() => choices.search === typed && load(choices, { ...list, args }), TYPING_PAUSE_MS);
  }

  const view = viewOf(resource);
  const { items = [] } = resultFields(choices.list?.envelope);
  const nextPage = choices.list && nextPageOf(choices.list.envelope);
  const names = new Map(items.map((item) => [item.id!, recordNameOf(item, view)]));
  const options = [
    ...text && !names.has(text) ? [[text, nameOfRecord(resource, text) ?? text]] : [],
    ...names,
  ];
  const isShared = (name: string): boolean => options.filter((option) => option[1] === name).length > 1;
  const searchLabel = say("search", { label: draft.label });
  return (
    <>
      <select
        value={text}
        onFocus={() => reload(choices)}
        onChange={(event) => enter(event.currentTarget.value)}
        {...attributes}
      >
        <option value="">{blankLabel(draft, scope)}</option>
        {options.map(([id, name]) => (
          <option key={id} value={id}>
            {isShared(name) ? `${name} (${id})` : name}
          </option>
        ))}
      </select>
      {searchField && choices.isLong && (
        <input
          type="search"
          aria-label={searchLabel}
          placeholder={searchLabel}
          value={choices.search}
          onInput={(event) => search(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      {nextPage && (
        <button
          type="button"
          class="link"
          onClick={() => load(choices, nextPage)}
        >
          {say("moreChoices")}
        </button>
      )}
    </>
  );
}
