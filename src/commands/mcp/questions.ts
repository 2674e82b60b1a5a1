import type { ElicitRequest, ElicitResult } from "@modelcontextprotocol/client";
import { sanitize, sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import type { Terminal } from "../../surfaces/cli/terminal.ts";
import { fillIn } from "./form.ts";

type Question = ElicitRequest["params"];

/** Answers the questions of one call, one at a time. */
export class Questions {
  /** Why a question was declined, if one was. */
  declined?: string;
  readonly #terminal: Terminal;
  #yes: "absent" | "unused" | "used";
  #last: Promise<unknown> = Promise.resolve();

  constructor(terminal: Terminal, yes = false) {
    this.#terminal = terminal;
    this.#yes = yes ? "unused" : "absent";
  }

  /** The answer to send. `signal` withdraws the question. */
  answer(question: Question, signal: AbortSignal): Promise<ElicitResult> {
    const answer = this.#last.then(() => this.#answer(question, signal));
    this.#last = answer.catch(() => {});
    return answer;
  }

  async #answer(question: Question, signal: AbortSignal): Promise<ElicitResult> {
    if (this.declined) return { action: "decline" };
    const agreement = agreementTo(question);
    // `--yes` answers only once, since a second question may mean that the record has changed.
    if (agreement && this.#yes === "unused") {
      this.#yes = "used";
      return agreement;
    }
    if (!this.#terminal.interactive) {
      const advice = !agreement
        ? "It needs more than a yes, so run the command in a terminal."
        : this.#yes === "used"
        ? "--yes answers only one question."
        : "To agree, add --yes.";
      this.declined = `The server's question was declined, since there is no terminal: "${
        textOf(question)
      }" ${advice}`;
      return { action: "decline" };
    }
    const answer = await this.#askPerson(question, signal);
    if (answer) return answer;
    this.declined = `The server's question was ${signal.aborted ? "not answered" : "declined"}.`;
    return { action: signal.aborted ? "cancel" : "decline" };
  }

  async #askPerson(question: Question, signal: AbortSignal): Promise<ElicitResult | undefined> {
    const terminal = this.#terminal;
    await terminal.printToStderr(`${sanitizeLines(question.message)}\n`);
    if (question.mode === "url") {
      await terminal.printToStderr(`Open this address, if you trust it: ${sanitize(question.url)}\n`);
      return await terminal.confirm("Continue?", signal) ? { action: "accept" } : undefined;
    }
    if (!Object.keys(question.requestedSchema.properties).length) {
      return await terminal.confirm("Continue?", signal) ? agreementTo(question) : undefined;
    }
    await terminal.printToStderr("Press Ctrl-D to decline.\n");
    const content = await fillIn(question.requestedSchema, terminal, signal);
    return content && { action: "accept", content };
  }
}

/** The answer that means yes, if the question has no fields or has only one boolean field. */
function agreementTo(question: Question): ElicitResult | undefined {
  if (question.mode === "url") return undefined;
  const fields = Object.entries(question.requestedSchema.properties);
  if (fields.length > 1 || fields.some(([, { type }]) => type !== "boolean")) return undefined;
  return { action: "accept", content: Object.fromEntries(fields.map(([name]) => [name, true])) };
}

function textOf(question: Question): string {
  return question.mode === "url" ? `${question.message} ${question.url}` : question.message;
}
