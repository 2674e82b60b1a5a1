import { type ComponentChildren, Fragment, h } from "preact";
import { isObject } from "../../../base/objects.ts";
import type { Envelope } from "../../../contract/wire.ts";
import { say } from "./context.ts";
import { AttachedFile } from "./values/attachments.tsx";
import { ReadLink } from "./values/reference.tsx";
import { Fields, Value } from "./values/value.tsx";
import { kindAndId, otherEntries, rootEntry, type View } from "./values/view.ts";

/**
 * A record or a stateless result: its data, its files, its links, and the reasons why transitions are
 * blocked.
 */
export function RecordBody({ record, view }: { record: Envelope; view: View }): ComponentChildren {
  const { data, attachments, blocked, links = [] } = record;
  const entries = otherEntries(record, view);
  // A link to one record is drawn in its own field, if the card has received the field hints.
  const related = links.filter(({ args, field }) => args.id === undefined || !view.fields?.[field]);
  return (
    <>
      {(isObject(data) ? entries.length > 0 : (data ?? "") !== "") && (
        <div class="data">
          {isObject(data) ? <Fields entries={entries} /> : <Value entry={rootEntry(data, view)} />}
        </div>
      )}
      {attachments?.map((file) => <AttachedFile file={file} />)}
      {related.length > 0 && (
        <section>
          <h2>{say("related")}</h2>
          <ul class="chips">
            {related.map((link) => {
              const isAmbiguous = related.some((other) => other !== link && other.title === link.title);
              const field = kindAndId({ resource: link.field, id: link.args.id as string ?? null });
              return (
                <li>
                  <ReadLink read={link}>{isAmbiguous ? `${link.title} (${field})` : link.title}</ReadLink>
                </li>
              );
            })}
          </ul>
        </section>
      )}
      {blocked && (
        <section>
          <h2>{say("blockedActions")}</h2>
          <ul>
            {blocked.map(({ title, reason }) => (
              <li>
                <strong>{title}:</strong> {reason}
              </li>
            ))}
          </ul>
        </section>
      )}
    </>
  );
}
