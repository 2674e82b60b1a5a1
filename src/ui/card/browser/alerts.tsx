import { type ComponentChildren, h } from "preact";
import type { Refusal } from "../../runtime/outcome.ts";
import { confirmationOf } from "../../../contract/error.ts";
import { card } from "./context.ts";
import { Notice, RefreshNotice, RefusalNotice } from "./notice.tsx";

/** The refusal to show as an error. A request for confirmation is shown in the footer instead. */
export function shownRefusal(): Refusal | undefined {
  const { state: { error, pending }, flow: { conflict, form } } = card;
  return conflict ?? (error && confirmationOf(error) || form && pending ? undefined : error);
}

/** All the errors and warnings that are shown. */
export function Alerts(): ComponentChildren {
  const [{ refreshError }, { caveat }, refusal] = [card.state, card.flow, shownRefusal()];
  return (
    <div role="alert" class="alerts">
      {refreshError && <RefreshNotice error={refreshError} />}
      {refusal && <RefusalNotice error={refusal} />}
      {caveat && <Notice tone="waiting" headline={caveat} />}
    </div>
  );
}
