// What happens on the page of an approval link. Anyone may have written the link, so it only fills in a form: the
// write has the arguments that the person sees, and the question is the kit's own.
import {
  isTemporary,
  type Outcome,
  outcomeOf,
  readOutcomeOf,
  type Refusal,
} from "../../../runtime/outcome.ts";
import { RECORD_CHANGED } from "../../../runtime/confirmations.ts";
import { fieldsOf } from "../../../../base/objects.ts";
import { withoutFiles } from "../../../../contract/files.ts";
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
import type { JsonSchema } from "../../../../schema/json-schema.ts";
import { card } from "../context.ts";
import { isEdited, type ObjectDraft } from "../draft/draft.ts";
import { formDraftOf, inputOf } from "../draft/input.ts";
import { placeIssues, sharedFields } from "../draft/open-form.ts";
import { readForm, type ReadScope } from "../draft/read.ts";
import { SETTLE_MS } from "../flow.ts";
import { focusSoon } from "../focus.ts";

/** One write that a link proposes, from opening the link to its result. */
export class Approval {
  readonly info: CapabilityInfo;
  /** The form, if the write has an input. It appears with the records, whose currency it may need. */
  draft?: ObjectDraft;
  /** Who is signed in, if they have a name. */
  caller?: string;
  /** The record or records that the write is about, and later its result. */
  shown?: CallResult;
  /** The kit's question, for the arguments as they stand. An edit takes it away. */
  asked?: { question: string; token: unknown };
  error?: Refusal;
  ending?: "approved" | "rejected" | "linkUsed" | "linkOtherTenant";
  isBusy = false;
  /** Whether the question has only just appeared. */
  isSettling = false;
  /** The arguments that say which records are meant. */
  readonly #target: { id?: string; ids?: string[]; if_version?: unknown };
  /** The link's arguments that have no field in the form. */
  readonly others: Action["args"];
  /** The arguments whose files did not fit in the link. */
  readonly #files: string[];
  readonly #input: JsonSchema | undefined;
  readonly #key: string;
  readonly #tenant: string | undefined;
  /** The arguments that the kit was last sent, and at first the link's. */
  #args: Action["args"];

  constructor(info: CapabilityInfo, { args, key, files, tenant }: Proposal) {
    const { id, ids, if_version } = args;
    this.info = info;
    this.#key = key;
    this.#tenant = tenant;
    this.#files = files.map((path) => path.split(".")[0]);
    this.#target = info.kind === "transition"
      ? { id: String(id), if_version }
      : info.kind === "bulk"
      ? { ids: [ids].flat().slice(0, MAX_BULK + 1).map(String) }
      : {};
    this.#input = inputOf({ capability: info.name, title: "", args: this.#target }, info);
    // The page could show only the name of a file in a link.
    this.#args = withoutFiles(args, info.input_schema).args;
    const isOther = (name: string): boolean =>
      !Object.hasOwn(info.input_schema.properties ?? {}, name) && !KIT_ARGUMENTS.includes(name) &&
      !name.startsWith("kit_");
    this.others = Object.fromEntries(Object.entries(args).filter(([name]) => isOther(name)));
  }

  /** What the form's fields need to know. */
  scope(): ReadScope {
    const { data, items } = fieldsOf(this.shown);
    const record = items ? sharedFields(items as Envelope[]) : data;
    return { locale: card, hints: this.info.fields, holders: [record] };
  }

  /** Shows the records, and then the form and its question. */
  async open(): Promise<void> {
    // A form that lacks a field is not sent, so its question would come too late to check this.
    const check = this.#tenant && await this.#send(ASK_TOKEN);
    if (check && this.#isOtherTenant(check)) return this.#show(check, true);
    await this.#readRecords();
    this.isBusy = false;
    this.#fillForm();
    await this.review();
    // A file that may be left out must not be lost by one press of Approve.
    if (this.fieldsToAttach().length) this.asked = undefined;
    card.redraw();
  }

  /** The labels of the fields that had files, and that the person has not filled in yet. */
  fieldsToAttach(): string[] {
    const fields = this.draft?.fields.filter((field) => this.#files.includes(field.name) && !isEdited(field));
    return fields?.map(({ label }) => label) ?? [];
  }

  /** Gets the kit's question for the form as it stands. This writes nothing. */
  async review(): Promise<void> {
    const input = this.#readInput();
    if (!input) return card.redraw();
    this.#args = { ...this.#target, ...input };
    await this.#show(await this.#send(ASK_TOKEN), true);
  }

  /** Makes the write that the question is about. */
  async approve(): Promise<void> {
    const [{ token }, shownCaller] = [this.asked!, this.caller];
    // Somebody else may have signed in, in another tab.
    const check = await this.#send(ASK_TOKEN);
    if (this.caller !== shownCaller || this.#isOtherTenant(check)) await this.#show(check, true);
    else await this.#show(await this.#send(token), false);
  }

  /** Ends with no write. Another tab may have made it, or an approval whose response was lost. */
  async reject(): Promise<void> {
    const check = await this.#send(ASK_TOKEN);
    if (isKeyUsed(check) || isTemporary(check.error!)) return this.#show(check, true);
    Object.assign(this, { ending: "rejected", isBusy: false });
    card.redraw();
  }

  /** Whether the person is in another tenant than the link was made in, where its ids are those of other records. */
  #isOtherTenant({ error }: Outcome): boolean {
    const theirs = error?.details?.tenant_digest;
    return !!this.#tenant && !!theirs && theirs !== this.#tenant;
  }

  #readInput(): Action["args"] | undefined {
    const fields = this.draft ? readForm(this.draft, this.scope()) : {};
    // A form leaves out a field that starts as null, but here the null is the change that was asked for.
    const nulls = this.draft?.fields.filter((field) => field.given === null && !isEdited(field)) ?? [];
    return fields &&
      { ...this.others, ...Object.fromEntries(nulls.map(({ name }) => [name, null])), ...fields };
  }

  #fillForm(): void {
    this.draft = this.#input && formDraftOf(this.#input, this.info, this.#args);
  }

  async #send(confirm_token: unknown): Promise<Outcome> {
    const { name: capability, title } = this.info;
    Object.assign(this, { isBusy: true, error: undefined });
    card.redraw();
    const call = { capability, title, args: { ...this.#args, [AUTO_KEY]: this.#key, confirm_token } };
    const outcome = await (confirm_token === ASK_TOKEN ? readOutcomeOf : outcomeOf)(card.transport, call);
    this.caller = outcome.error?.details?.caller as string | undefined ?? this.caller;
    return outcome;
  }

  async #show(outcome: Outcome, isReview: boolean): Promise<void> {
    if (this.#isOtherTenant(outcome)) {
      Object.assign(this, { ending: "linkOtherTenant", shown: undefined, isBusy: false });
      return card.redraw();
    }
    const { result, error } = outcome;
    // The records are read after the question, so that what is approved is never newer than what is shown.
    if (result && !isReview) this.shown = result;
    else if (!error || !isTemporary(error)) await this.#readRecords();

    if (result) this.ending = isReview || isReplay(result) ? "linkUsed" : "approved";
    else if (error.kind === "key_reused") this.ending = "linkUsed";
    else if (error.code === "CONFIRMATION_REQUIRED") this.#ask(error, isReview);
    else this.#refuse(error);
    if (result) this.shown ??= result;
    this.isBusy = false;
    card.redraw();
  }

  #ask(error: Refusal, isReview: boolean): void {
    // The form shows just what the question is about, in the currency that the record has now.
    this.#fillForm();
    const token = confirmationOf(error)?.args.confirm_token;
    this.asked = this.#readInput() && { question: token ? error.message : `${this.info.title}?`, token };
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

/** Whether the kit answered a call that only asks as it does for a key that a write has used. */
function isKeyUsed({ result, error }: Outcome): boolean {
  return !!result || error.kind === "key_reused";
}

function isReplay(result: CallResult): boolean {
  const records = "items" in result ? result.items : [result];
  return records.length > 0 && records.every(({ replayed }) => replayed);
}
