import { type ComponentChildren, Fragment, h } from "preact";
import { resultFields } from "../../runtime/outcome.ts";
import { humanize } from "../../runtime/wording.ts";
import { fieldsOf } from "../../../base/objects.ts";
import { confirmationOf } from "../../../contract/error.ts";
import type { Action, CallResult, Envelope } from "../../../contract/wire.ts";
import type { HistoryPage } from "../../../contract/history.ts";
import { Alerts } from "./alerts.tsx";
import { ActionButtons } from "./buttons.tsx";
import { card, say } from "./context.ts";
import { Footer } from "./footer.tsx";
import { Heading, titlesOf } from "./heading.tsx";
import { ListBody } from "./list.tsx";
import { type Offers, offersOf, subjectOf } from "./offers.ts";
import { RecordBody } from "./record.tsx";
import { HistorySection, Timeline } from "./timeline.tsx";
import { Value } from "./values/value.tsx";
import { entitlementEntry, viewOf } from "./values/view.ts";

/** The whole card. `emptyText` is shown when there is no result and none is expected. */
export function Card({ emptyText }: { emptyText?: string }): ComponentChildren {
  const { state, store, page, flow: { form } } = card;
  const { envelope, error, status, awaited } = state;

  const shown = form?.standsAlone ? undefined : envelope;
  const offers = offersOf(state, (action) => store.capabilityOf(action)?.kind);
  const titles = shown ? titlesOf(shown) : form && { title: form.action.title };
  page?.setTitle(titles?.title);

  const { state: recordState, removed } = resultFields(shown);
  const isAsking = !!error && !!confirmationOf(error);
  const awaitedTitle = awaited && (store.capabilityOf(awaited)?.title ?? humanize(awaited.capability));
  return (
    <>
      <header>
        {titles
          ? (
            <Heading titles={titles} result={shown}>
              {shown && !isAsking && offers.creates.length > 0 && (
                <div class="buttons">
                  <ActionButtons actions={offers.creates} />
                </div>
              )}
            </Heading>
          )
          : <h1 class="unseen" tabIndex={-1}>{say("result")}</h1>}
      </header>
      <div key={subjectOf(shown)} class="body">
        {shown && !isHistory(shown) && <Body result={shown} offers={offers} />}
        {awaited && (
          <p class="placeholder running">
            {shown ? say("waitingForResult", { action: awaitedTitle! }) : say("running")}
          </p>
        )}
        {!titles && !error && !awaited &&
          (status === "empty"
            ? <p class="placeholder">{emptyText ?? say("noResult")}</p>
            : <div class="skeleton" />)}
      </div>
      <Alerts />
      <Footer offers={offers} />
      {shown && !("items" in shown) && (
        <History key={`history ${subjectOf(shown)}`} record={shown} read={offers.history} />
      )}
      <p role="status" class="unseen">
        {[titles?.title, removed ? say("removed") : recordState].filter(Boolean).join(": ")}
      </p>
    </>
  );
}

function Body(
  { result, offers }: { result: CallResult; offers: Offers },
): ComponentChildren {
  const { state: { source }, store } = card;
  const view = viewOf(result.resource, source && store.capabilityOf(source));
  const entitlement = result.entitlement != null && (
    <div class="entitlement">
      <Value entry={entitlementEntry(result.entitlement, view)} />
    </div>
  );
  if ("items" in result) {
    return (
      <>
        <ListBody list={result} view={view} isSelectable={offers.bulks.length > 0} />
        {entitlement}
      </>
    );
  }
  return (
    <>
      <RecordBody record={result} view={view} />
      {entitlement}
    </>
  );
}

/** Whether a result is a page of a record's history. */
function isHistory(result: CallResult): boolean {
  const { state: { source }, reads } = card;
  return !!source && reads.isHistory(source) && Array.isArray(fieldsOf(resultFields(result).data).entries);
}

/** A history comes last, because it can grow long enough to push the actions off the screen. */
function History({ record, read }: { record: Envelope; read: Action | undefined }): ComponentChildren {
  if (!isHistory(record)) return read && <HistorySection read={read} record={record} />;
  return (
    <section>
      <Timeline read={read} record={record} first={record.data as HistoryPage} />
    </section>
  );
}
