import { type ComponentChildren, h } from "preact";
import type { Action } from "../../../../contract/wire.ts";
import { card } from "../context.ts";
import { keyOf } from "../offers.ts";
import { getOf, nameOfRecord } from "./record-names.ts";

/** A field that holds a record's id. It becomes a link with that record's name, if this person can read it. */
export function Reference({ resource, id }: { resource: string; id: string }): ComponentChildren {
  const name = nameOfRecord(resource, id);
  return name ? <ReadLink read={getOf(resource, id)}>{name}</ReadLink> : id;
}

/** A link to what a read shows. On a page it has an address, so that it can be opened in another tab. */
export function ReadLink(
  { read, children }: { read: Action; children: ComponentChildren },
): ComponentChildren {
  const href = card.page?.addressOf(read);
  function open(event: MouseEvent): void {
    event.stopPropagation();
    if (href && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    event.preventDefault();
    card.store.act(read);
  }
  return <a href={href ?? "#"} data-focus={keyOf(read)} onClick={open}>{children}</a>;
}
