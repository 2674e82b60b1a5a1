import { type ComponentChildren, Fragment, h } from "preact";
import type { Action } from "../../../../contract/wire.ts";
import { Button } from "../buttons.tsx";
import { Card } from "../card.tsx";
import { card, say } from "../context.ts";
import type { Router } from "./router.ts";

/** The card, under a tab for each action that needs no record. */
export function Page({ router, starts }: { router: Router; starts: Action[] }): ComponentChildren {
  const { store, state } = card;
  const here = router.current();
  const resourceOf = (action: Action | undefined): string | undefined =>
    action && store.capabilityOf(action)?.resource;
  const tab = starts.find((start) => resourceOf(start) === resourceOf(here));
  // A lone list needs a tab only where an address has led straight to a record.
  const isOnlyWayBack = !state.previous && (!here || store.capabilityOf(here)?.kind !== "list");
  const emptyText = !starts.length && !here
    ? say("noAccess")
    : !here && location.hash.length > 2
    ? say("pageNotFound")
    : undefined;
  return (
    <>
      {starts.length > (isOnlyWayBack ? 0 : 1) && (
        <nav class="tabs" aria-label={say("navigation")}>
          {starts.map((start) => (
            <Button aria-current={start === tab} onPress={() => router.go(start)}>{start.title}</Button>
          ))}
        </nav>
      )}
      <div class="sheet">
        <Card emptyText={emptyText} />
      </div>
    </>
  );
}
