// What happens on the page of an approval link. Anyone may have written the link, so it only fills in a form: the
// write has the arguments that the person sees, and the question is the kit's own.
import { isTemporary, outcomeOf, readOutcomeOf, type Refusal } from "../../../runtime/outcome.ts";
import { RECORD_CHANGED } from "../../../runtime/confirmations.ts";
import { fieldsOf } from "../../../../base/objects.ts";
import type { Proposal } from "../../../../contract/approval-link.ts";
import { confirmationOf } from "../../../../contract/error.ts";
import {
  ASK_TOKEN,
  AUTO_KEY,
  type CapabilityInfo,
  KIT_ARGUMENTS,
  MAX_BULK,
} from "../../../../contract/kit.ts";
import type { Action, BulkEnvelope, CallResult, Envelope } from "../../../../contract/wire.ts";
import { card } from "../context.ts";
import { allParts, isEdited, type ObjectDraft } from "../draft/draft.ts";
import { formDraftOf, inputOf } from "../draft/input.ts";
import { placeIssues } from "../draft/open-form.ts";
import { readForm, type ReadScope } from "../draft/read.ts";
import { SETTLE_MS } from "../flow.ts";
import { focusSoon } from "../focus.ts";

/** One write that a link proposes, from opening the link to its result. */
export class Approval {
  readonly info: CapabilityInfo;
  /** The form, if the write has an input. */
  readonly draft: ObjectDraft | undefined;
  /** Who is signed in, if they have a name. */
  caller?: string;
  /** The record or records that the write is about, and later its result. */
  shown?: CallResult;
  /** The kit's question, for the arguments as they stand. An edit takes it away. */
  asked?: { question: string; args: Action["args"] };
  error?: Refusal;
  ending?: "approved" | "rejected" | "linkUsed";
  isBusy = false;
  /** Whether the question has only just appeared. */
  isSettling = false;
  /** The arguments that say which records are meant. */
  readonly #target: { id?: string; ids?: string[]; if_version?: unknown };
  /** The link's arguments that have no field in the form. */
  readonly #others: Action["args"];
  readonly #key: string;

  constructor(info: CapabilityInfo, { args, key }: Proposal) {
    const { id, ids, if_version } = args;
    this.info = info;
    this.#key = key;
    this.#target = info.kind === "transition"
      ? { id: String(id), if_version }
      : info.kind === "bulk"
      ? { ids: [ids].flat().slice(0, MAX_BULK + 1).map(String) }
      : {};
    const input = inputOf({ capability: info.name, title: "", args: this.#target }, info);
    this.draft = input && formDraftOf(input, args);
    const isOther = (name: string): boolean =>
      !Object.hasOwn(info.input_schema.properties ?? {}, name) && !KIT_ARGUMENTS.includes(name) &&
      !name.startsWith("kit_");
    this.#others = Object.fromEntries(Object.entries(args).filter(([name]) => isOther(name)));
  }

  /** What the form's fields need to know. */
  scope(): ReadScope {
    return { locale: card, hints: this.info.fields, holders: [fieldsOf(this.shown).data] };
  }

  /** Each value that will be sent and that the form has no field for, by its path. */
  unlisted(): [path: string, value: unknown][] {
    const nested = (this.draft ? allParts(this.draft) : []).flatMap((part) =>
      part.kind === "object" && part.path && part.schema.additionalProperties
        ? Object.entries(fieldsOf(part.initial))
          .filter(([name]) => !part.fields.some((field) => field.name === name))
          .map(([name, value]): [string, unknown] => [`${part.path}.${name}`, value])
        : []
    );
    return [...Object.entries(this.#others), ...nested];
  }

  /** Gets the kit's question for the form as it stands. This writes nothing. */
  async review(): Promise<void> {
    const input = this.#readInput();
    if (input) await this.#send({ ...this.#target, ...input }, ASK_TOKEN);
    else await this.#readRecords().then(card.redraw);
  }

  /** Makes the write that the question is about. */
  approve(): Promise<void> {
    const { confirm_token, ...args } = this.asked!.args;
    return this.#send(args, confirm_token);
  }

  #readInput(): Action["args"] | undefined {
    const fields = this.draft ? readForm(this.draft, this.scope()) : {};
    // A form leaves out a field that starts as null, but here the null is the change that was asked for.
    const nulls = this.draft?.fields.filter((field) => field.given === null && !isEdited(field)) ?? [];
    return fields &&
      { ...this.#others, ...Object.fromEntries(nulls.map(({ name }) => [name, null])), ...fields };
  }

  async #send(args: Action["args"], confirm_token: unknown): Promise<void> {
    const [{ name: capability, title }, isReview] = [this.info, confirm_token === ASK_TOKEN];
    Object.assign(this, { isBusy: true, error: undefined });
    card.redraw();
    const call = { capability, title, args: { ...args, [AUTO_KEY]: this.#key, confirm_token } };
    const { result, error } = await (isReview ? readOutcomeOf : outcomeOf)(card.transport, call);
    this.caller = error?.details?.caller as string | undefined ?? this.caller;
    // The records are read after the question, so that what is approved is never newer than what is shown.
    if (result && !isReview) this.shown = result;
    else await this.#readRecords();

    if (result) this.ending = isReview || "replayed" in result ? "linkUsed" : "approved";
    else if (error.kind === "key_reused") this.ending = "linkUsed";
    else if (error.code === "CONFIRMATION_REQUIRED") this.#ask(error, args, isReview);
    else this.#refuse(error);
    if (result) this.shown ??= result;
    this.isBusy = false;
    card.redraw();
  }

  #ask(error: Refusal, args: Action["args"], isReview: boolean): void {
    const confirm_token = confirmationOf(error)?.args.confirm_token;
    this.asked = {
      question: confirm_token ? error.message : `${this.info.title}?`,
      args: { ...args, confirm_token },
    };
    if (!isReview) this.error = RECORD_CHANGED;
    focusSoon("question");
    this.isSettling = true;
    setTimeout(() => (this.isSettling = false, card.redraw()), SETTLE_MS);
  }

  #refuse(error: Refusal): void {
    // After a lost response, approving again is safe, since the key is the same.
    if (!isTemporary(error)) this.asked = undefined;
    // The person has now been told of the change, and sees the record as it is.
    if (error.kind === "stale_version") delete this.#target.if_version;
    if (!this.draft || !placeIssues(this.draft, error)) this.error = error;
  }

  async #readRecords(): Promise<void> {
    const [{ id, ids }, { resource }] = [this.#target, this.info];
    const read = (id: string): ReturnType<typeof readOutcomeOf> =>
      readOutcomeOf(card.transport, { capability: `${resource}_get`, title: "", args: { id } });
    if (id !== undefined) this.shown = (await read(id)).result;
    if (!ids) return;
    const outcomes = await Promise.all(ids.map(read));
    const list: BulkEnvelope = {
      resource,
      items: outcomes.flatMap(({ result }) => result as Envelope ?? []),
      refused: outcomes.flatMap(({ error }, index) => error ? { id: ids[index], error } : []),
      next_cursor: null,
      allowed_next_actions: [],
      at: "",
    };
    this.shown = list;
  }

  /** The id of the record that the write is about, if it is about one. */
  get id(): string | undefined {
    return this.#target.id;
  }
}
