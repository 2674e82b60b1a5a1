// Takes a write's question to the person by the first way that is open: the client's form, the card, or a link.
import type { InputRequiredResult } from "@modelcontextprotocol/server";
import { argumentsObject } from "../../../contract/arguments.ts";
import { ASK_TOKEN, type CallOptions } from "../../../contract/kit.ts";
import {
  askElsewhere,
  type LinkSetting,
  notConfirmed,
  onlyAsks,
  type Question,
  questionAlone,
  questionIn,
  withPersonsToken,
} from "../../../contract/model/confirmation.ts";
import { askOnCard } from "./card-tool.ts";
import { type Answer, askInResult, type AskNow, formFor } from "./form.ts";

/** A model's call, and the ways in which its client can reach the person. */
export interface ModelsCall {
  name: string;
  args: unknown;
  options: CallOptions;
  /** Undefined if the client shows no forms. A legacy client has `askNow`, and a modern one may bring an answer. */
  form: { askNow?: AskNow; answer?: Answer } | undefined;
  /** Whether the client draws this tool's result as a card. */
  hasCard: boolean;
}

/** A record that changes by itself would make the question come back for ever. */
const MAX_QUESTIONS = 8;

/** Makes a model's call, with no token but one that a person has agreed to. */
export async function runForModel<Output>(
  links: LinkSetting,
  call: ModelsCall,
  run: (args: unknown) => Promise<Output>,
): Promise<Output | InputRequiredResult> {
  const { name, args, form, hasCard, options: { signal, closing } } = call;
  let answer = form?.answer;
  let question: Question | undefined;
  for (let asked = 0; !answer || answer.verdict === "confirmed"; asked++) {
    try {
      return await run(withPersonsToken(args, answer?.token));
    } catch (thrown) {
      question = questionIn(thrown);
      if (!question) throw thrown;
    }
    if (onlyAsks(args)) throw hasCard ? askOnCard(question) : questionAlone(question);

    const [text, token] = [question.error.message, String(question.repeat.args.confirm_token)];
    const mayUseForm = form && question.repeat.capability === name && asked < MAX_QUESTIONS;
    if (mayUseForm && !form.askNow) return askInResult(text, token);
    const withdrawn = AbortSignal.any([signal ?? [], closing ?? []].flat());
    const verdict = mayUseForm && await form.askNow?.(formFor(text), withdrawn);
    if (!verdict) throw hasCard ? askOnCard(question) : askElsewhere(links, question);
    answer = { verdict, token };
  }

  // A link needs the call as the kit has read it, and a modern client's answer comes in a new request.
  if (links.approvalUrl) {
    question ??= await run({ ...argumentsObject(args), confirm_token: ASK_TOKEN }).then(
      () => undefined,
      questionIn,
    );
  }
  throw notConfirmed(links, answer.verdict, question);
}

/** Makes the call that a card has confirmed. If the record has changed, the card gets the new question. */
export async function runForCard<Output>(
  args: unknown,
  run: (args: unknown) => Promise<Output>,
): Promise<Output> {
  try {
    return await run(args);
  } catch (thrown) {
    // A card that gets nothing but text asks for the question here, and needs the token in that text.
    const question = !onlyAsks(args) && questionIn(thrown);
    throw question ? askOnCard(question) : thrown;
  }
}
