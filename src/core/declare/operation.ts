import type { Input } from "../../schema/input.ts";
import type { Schema } from "../../schema/standard-schema.ts";
import type { View } from "../../schema/view.ts";
import type { CapabilityInfo, FieldHints } from "../../contract/kit.ts";
import type { Intent } from "../../contract/wire.ts";
import type { Current, Definition } from "./contexts.ts";
import type { CommonDeclaration, ResourceHooks, Retry, WriteDeclaration } from "./declarations.ts";
import type { Kind } from "./kinds.ts";
import type { Lifecycle, OneOrMany } from "./lifecycle.ts";

/** The declaration of any one capability, with the author's types forgotten. */
export interface Declared extends CommonDeclaration, WriteDeclaration {
  input?: Schema;
  intent?: Intent;
  from?: OneOrMany<string>;
  to?: OneOrMany<string>;
  removes?: boolean;
  perCaller?: boolean;
  repair?: boolean;
  positional?: readonly string[];
  prefill?: boolean;
  view?: Schema;
  chunk?: Schema;
  bulk?: boolean | Pick<Declared, "confirm">;
  fields?: FieldHints;
  readOnly?: boolean;
  group?: string;
  due?: "now" | ((current: unknown) => unknown);
  retry?: Retry;
  summary?(input: unknown, current: unknown): unknown;
  /** Who may use a read that the kit derives. */
  allows?(current: Current, principal: unknown): unknown;
  /** Takes the record, or for `create` the principal. */
  when?(subject: unknown): unknown;
  guard?(input: unknown, context: unknown): unknown;
  locks?(input: unknown, context: unknown): unknown;
  /** A function also takes the record, or for a bulk call the records. */
  confirm?: string | ((input: unknown, subject: unknown) => unknown);
  execute?(input: unknown, context: unknown): unknown;
}

/** A resource, as the pipeline sees it. */
export interface RecordType {
  name: string;
  hooks: ResourceHooks<unknown, unknown, unknown, unknown, string>;
  lifecycle: Lifecycle;
  view: View;
  /** What a record may offer: its transitions, its queries, and then the reads that the kit derives. */
  offers: Operation[];
  create?: Operation;
  /** The capabilities that run a transition on several records. */
  bulks: Operation[];
  /** The transitions that have a `due`. */
  timed: TimedTransition[];
  /** The new name of each state and transition that has been renamed, by its old name. */
  renamedStates: ReadonlyMap<string, string>;
  renamedTransitions: ReadonlyMap<string, string>;
  /** Whether a caller may know of this resource at all. Only the kit's own resource has this. */
  isVisibleTo?(principal: unknown): boolean;
  /** Its `<name>_wait`, if it has one. */
  wait?: Operation;
  /** The card of a record in a list. */
  ui?: CapabilityInfo["ui"];
}

/** A transition that has a `due`, so that a timer runs it. */
export interface TimedTransition extends Retrying {
  operation: Operation;
  timeoutMs: number;
}

/** How work that fails is tried again. */
export interface Retrying {
  attempts: number;
  delayMs: number;
  otherwise?: Operation;
}

/** A capability, checked and prepared at start-up. */
export interface Operation {
  kind: Kind;
  /** The name within its resource. */
  local: string;
  /** The name within its resource that its timers and keys are stored under, which a rename does not change. */
  storedName: string;
  info: CapabilityInfo;
  declared: Declared;
  input: Input;
  view: View;
  /** The schema of the `data` in its reports of progress. */
  chunk?: View;
  /** The arguments that the kit takes out before the input is parsed. */
  own: readonly string[];
  /** Whether this transition can happen only once, because no declared transitions lead back to its `from`. */
  once?: boolean;
  /** The capability that the kit derived this one from. */
  derivedFrom?: Operation;
  /** Its resource, unless it is stateless. */
  type?: RecordType;
}

/** The key under which a definition keeps its operations. It holds across copies of the library. */
export const OPERATIONS: unique symbol = Symbol.for("@afford/chat-kit/operations");

/** A definition with its internal fields. */
export interface Compiled extends Definition<unknown, unknown, never> {
  [OPERATIONS]: Operation[];
}

/** The full name that an operation's keys are stored under. */
export function storedCapability({ type, storedName }: Operation): string {
  return type ? `${type.name}_${storedName}` : storedName;
}
