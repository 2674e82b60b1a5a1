import type { Refusal } from "../../app/outcome.ts";
import { confirmationOf } from "../../core/contract/error.ts";
import { card } from "./context.ts";
import { type Content, h } from "./dom.ts";
import { Notice, RefreshNotice, RefusalNotice } from "./notice.tsx";

/** The refusal that the person is to be told of. A question is not one. */
export function shownRefusal(): Refusal | undefined {
  const { state: { error, pending }, flow: { conflict, form } } = card;
  return conflict ?? (error && confirmationOf(error) || form && pending ? undefined : error);
}

/** All that has gone wrong. */
export function Alerts(): Content {
  const [{ refreshError }, { caveat }, refusal] = [card.state, card.flow, shownRefusal()];
  return (
    <div key="alerts" role="alert" class="alerts">
      {refreshError && <RefreshNotice error={refreshError} />}
      {refusal && <RefusalNotice error={refusal} />}
      {caveat && <Notice tone="waiting" headline={caveat} />}
    </div>
  );
}
