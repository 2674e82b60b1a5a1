import { checkStates, mistake } from "./mistakes.ts";

/** One value, or several. */
export type OneOrMany<T> = T | readonly T[];

/** A change of state, whether the kit or your own worker makes it. */
export interface Move<State extends string = string> {
  /** Its name. */
  name: string;
  /** Where it starts. */
  from: OneOrMany<State>;
  /** Where it may end. */
  to: OneOrMany<State>;
}

/** The states of a record, and every transition between them. */
export interface LifecycleDefinition<State extends string = string> {
  /** Every state. */
  states: readonly State[];
  /** Where a record begins. */
  initial: NoInfer<State>;
  /** The final states. The default is the states that no transition leaves. */
  terminal?: readonly NoInfer<State>[];
  /** Every transition, including those that happen outside the kit. */
  transitions: readonly Move<NoInfer<State>>[];
}

/** A checked lifecycle, which a worker can consult too. */
export interface Lifecycle<State extends string = string> {
  /** What was declared. */
  readonly definition: LifecycleDefinition<State>;
  /** Whether one transition leads from one state to the other. */
  can(from: State, to: State): boolean;
  /** The states that are one transition away. */
  next(from: State): State[];
  /** Whether a record ends here. */
  isTerminal(state: State): boolean;
}

/**
 * Declares the states of a record and every transition between them. A resource needs one only if code outside the kit
 * also changes its records' states.
 *
 * @example
 * ```ts
 * import { defineLifecycle } from "@afford/chat-kit";
 *
 * const lifecycle = defineLifecycle({
 *   states: ["queued", "done"],
 *   initial: "queued",
 *   transitions: [{ name: "finish", from: "queued", to: "done" }],
 * });
 * console.log(lifecycle.can("queued", "done"));
 * ```
 */
export function defineLifecycle<State extends string>(
  definition: LifecycleDefinition<State>,
): Lifecycle<State> {
  const { states, initial, terminal, transitions } = definition;
  if (new Set(states).size !== states.length) throw mistake("lifecycle", "a state is listed twice");
  checkStates("lifecycle", [initial, ...terminal ?? []], states);

  const exits = new Map(states.map((state) => [state as string, new Set<State>()]));
  for (const move of transitions) {
    const ends = checkStates(move.name, move.to, states) as State[];
    for (const from of checkStates(move.name, move.from, states)) {
      if (terminal?.includes(from as State)) throw leavesTerminal(move.name, from);
      for (const to of ends) exits.get(from)!.add(to);
    }
  }
  return {
    definition,
    can: (from, to) => exits.get(from)?.has(to) ?? false,
    next: (from) => [...exits.get(from) ?? []],
    isTerminal: (state) => terminal?.includes(state) ?? exits.get(state)?.size === 0,
  };
}

/** The error for a transition out of a terminal state. */
export function leavesTerminal(name: string, state: string): TypeError {
  return mistake(name, `state "${state}" is terminal; drop the move, or take the state out of \`terminal\``);
}

/** The given states, and every state that transitions lead to from them. */
export function reachable(lifecycle: Lifecycle, starts: readonly string[]): Set<string> {
  const found = new Set(starts);
  for (const state of found) for (const next of lifecycle.next(state)) found.add(next);
  return found;
}
