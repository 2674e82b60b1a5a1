// Keeps a store in step with the browser's history. Each place that the store shows is one step of that history,
// and is remembered with its loaded rows and its scroll position for as long as the page is open.
import { previousEntry, type StackEntry } from "../../../runtime/back-stack.ts";
import { resultFields } from "../../../runtime/outcome.ts";
import type { PageStore } from "../../../runtime/store.ts";
import type { CapabilityInfo } from "../../../../contract/kit.ts";
import { type Action, STATELESS } from "../../../../contract/wire.ts";
import { card } from "../context.ts";
import { inputOf } from "../draft/input.ts";
import { actionAt, addressOf } from "./addresses.ts";

interface Step {
  entry?: StackEntry;
  /** The address, with a mark for a result that shares its address with another. */
  place: string;
  scrollY?: number;
  /** The action of a form that fills the page, such as a create. It has the address of the result behind it. */
  form?: Action;
}

/** Navigates within the web page. */
export interface Router {
  /** The action that the current address stands for. */
  current(): Action | undefined;
  /** Shows what the current address stands for. */
  load(): void;
  /** Goes to a list, or to the form of a capability that has no record. */
  go(start: Action): void;
  /** Returns to the result that the shown one was opened from. */
  back(): void;
}

/** Starts to route. `home` is what an empty address shows. */
export function createRouter(
  store: PageStore,
  known: CapabilityInfo[],
  home: Action | undefined,
): Router {
  const steps: Step[] = [];
  let index: number = history.state?.step ?? 0;
  /** Whether the form of the current step has been opened, and not yet closed. */
  let isFormOpen = false;
  const current = (): Action | undefined => location.hash.length > 2 ? actionAt(location.hash, known) : home;

  function placeOf({ envelope, source, ownView }: StackEntry): string {
    const { resource, id, state, items, refused } = resultFields(envelope);
    const kind = items ? "list" : state === STATELESS ? "stateless" : "get";
    const info = known.find((one) => one.resource === resource && one.kind === kind);
    const address = info
      ? addressOf(info, items ? refused ? {} : source?.args ?? {} : { id })
      : location.hash;
    return `${address} ${refused ? "bulk" : ownView ? "query" : ""}`;
  }

  function push(step: Step): void {
    steps.splice(++index, Infinity);
    steps[index] = step;
    history.pushState({ step: index }, "", step.place.split(" ")[0]);
  }

  function load(): void {
    const action = current();
    const info = action && store.capabilityOf(action);
    const input = action && inputOf(action, info);
    steps[index] = { place: info ? `${addressOf(info, action.args)} ` : "" };
    card.flow.leaveForm();
    // Opening an address must never make a write, or run what may be costly.
    const loads = info?.kind === "get" || info?.kind === "list" && !input?.required?.length;
    store.visit(undefined, loads ? action : undefined);
    if (!loads && input) card.flow.choose(action);
  }

  function follow(): void {
    const entry = store.entry();
    if (!entry) return;
    const [place, step] = [placeOf(entry), steps[index]];
    if (place === step.place) return followForm(Object.assign(step, { entry }));
    isFormOpen = false;
    // The kit may normalize an id, so that it differs from the id in the address. A result replaces its form.
    if (!step.entry || step.form) {
      steps[index] = { place, entry };
      return history.replaceState({ step: index }, "", place.split(" ")[0]);
    }
    step.scrollY = scrollY;
    push({ place, entry });
    queueMicrotask(() => scrollTo(0, 0));
  }

  /** A form that fills the page is a step of its own, so that Back returns to the result behind it. */
  function followForm(step: Step): void {
    const [{ form }, wasOpen] = [card.flow, isFormOpen];
    isFormOpen = !!form?.standsAlone;
    if (isFormOpen && !step.form) {
      step.scrollY = scrollY;
      push({ place: step.place, entry: step.entry, form: form!.action });
    } else if (wasOpen && !isFormOpen && step.form) history.back();
  }

  function arrive(): void {
    isFormOpen = false;
    const left = Object.assign(steps[index], { scrollY });
    // An address that was typed has no step yet.
    if (history.state?.step === undefined) {
      steps.splice(++index, Infinity);
      history.replaceState({ step: index }, "");
    } else index = history.state.step;
    const step = steps[index];
    if (!step?.entry) return load();
    card.flow.leaveForm();
    store.visit(left.entry ? previousEntry({ ...left.entry, before: step.entry }) : step.entry);
    if (step.form) card.flow.choose(step.form);
    scrollTo(0, step.scrollY ?? 0);
  }

  history.scrollRestoration = "manual";
  history.replaceState({ step: index }, "");
  addEventListener("popstate", arrive);
  store.subscribe(follow);
  return {
    current,
    load,
    go(start): void {
      const info = store.capabilityOf(start)!;
      steps[index].scrollY = scrollY;
      const place = `${addressOf(info, {})} `;
      if (place !== steps[index].place) push({ place });
      load();
      if (info.kind !== "list" && !card.flow.form) card.flow.choose(start);
    },
    back(): void {
      const { before } = store.entry()!;
      const target = steps.findLastIndex((step, at) => at < index && step?.place === placeOf(before!));
      if (target < 0) store.back();
      else history.go(target - index);
    },
  };
}
