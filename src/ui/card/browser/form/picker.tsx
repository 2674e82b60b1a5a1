import { type ComponentChildren, Fragment, h } from "preact";
import { nextPageOf } from "../../../runtime/back-stack.ts";
import { readOutcomeOf, resultFields } from "../../../runtime/outcome.ts";
import type { Action, Envelope } from "../../../../contract/wire.ts";
import { card, say } from "../context.ts";
import { nameOfRecord } from "../values/record-names.ts";
import { recordNameOf, viewOf } from "../values/view.ts";
import { blankLabel, type ControlProps, TextBox } from "./controls.tsx";
import type { Draft } from "../draft/draft.ts";

const SEARCH_FIELDS = ["q", "query", "search", "text", "name", "title"];
const TYPING_PAUSE_MS = 250;

/** What one picker has read of its list. */
interface Choices {
  items: Envelope[];
  search: string;
  /** The latest read. Responses to earlier reads are ignored. */
  read?: Action;
  nextPage?: Action;
  /** Whether the whole list is longer than one page. */
  isLong?: boolean;
  /** Whether the list can't be read by this person. */
  isMissing?: boolean;
}

const choicesOf = new WeakMap<Draft, Choices>();

async function load(choices: Choices, read: Action, earlier: Envelope[] = []): Promise<void> {
  const { result } = await readOutcomeOf(card.transport, choices.read = read);
  if (choices.read !== read) return;
  if (result) {
    choices.items = [...earlier, ...resultFields(result).items ?? []];
    choices.nextPage = nextPageOf(result);
    choices.isLong ||= !!choices.nextPage;
  } else choices.isMissing = !choices.isLong;
  card.redraw();
}

/**
 * A menu of the records in a resource's list. If this person can't read the list, it is a text box for the
 * id.
 */
export function Picker(props: ControlProps): ComponentChildren {
  const { draft, scope, text, enter, attributes } = props;
  const resource = scope.hints![draft.path].references!;
  const list = card.reads.named(resource, "list", {}, card.state.envelope);
  const choices = choicesOf.get(draft) ?? { items: [], search: "" };
  choicesOf.set(draft, choices);
  if (!choices.read) load(choices, list);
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
  const names = new Map(choices.items.map((item) => [item.id!, recordNameOf(item, view)]));
  const options = [
    ...text && !names.has(text) ? [[text, nameOfRecord(resource, text) ?? text]] : [],
    ...names,
  ];
  const isShared = (name: string): boolean => options.filter((option) => option[1] === name).length > 1;
  const searchLabel = say("search", { label: draft.label });
  return (
    <>
      <select value={text} onChange={(event) => enter(event.currentTarget.value)} {...attributes}>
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
      {choices.nextPage && (
        <button
          type="button"
          class="link"
          onClick={() => load(choices, choices.nextPage!, choices.items)}
        >
          {say("moreChoices")}
        </button>
      )}
    </>
  );
}
