// The tool through which a card confirms. A client that declares MCP Apps is trusted to hide it from its model.
import type { Tool } from "@modelcontextprotocol/server";
import { invalidInput, requireArguments } from "../../../contract/arguments.ts";
import { CONFIRM_TOOL, TOOL_ARGUMENT } from "../../../contract/card-manifest.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Question } from "../../../contract/model/confirmation.ts";
import { missingText } from "../../../schema/issues.ts";

/** The tool, as `tools/list` shows it. */
export const CONFIRM_TOOL_DEFINITION: Tool = {
  name: CONFIRM_TOOL,
  title: "Confirm",
  description:
    "For cards only. Runs a write that the person has confirmed on its card. A model can't use it.",
  inputSchema: {
    type: "object",
    properties: { [TOOL_ARGUMENT]: { type: "string" }, confirm_token: { type: "string" } },
    required: [TOOL_ARGUMENT, "confirm_token"],
    additionalProperties: {},
  },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  _meta: { ui: { visibility: ["app"] } },
};

/** The call that a card has confirmed. Throws for a client that has not said that it draws cards. */
export function confirmedCall(sent: unknown, drawsCards: boolean): { name: string; args: unknown } {
  if (!drawsCards) {
    throw new ChatKitError(
      "FORBIDDEN",
      `Only a card may call ${CONFIRM_TOOL}, and this client has not declared the MCP Apps extension.`,
    );
  }
  const { [TOOL_ARGUMENT]: name, ...args } = requireArguments(sent);
  if (typeof name !== "string") throw invalidInput([missingText(TOOL_ARGUMENT)]);
  return { name, args };
}

/** The refusal that a card draws as a question. Its message is only that question, so the model's advice is apart. */
export function askOnCard({ error, repeat }: Question): ChatKitError {
  const { capability, args } = repeat;
  // parse-text.ts reads this sentence.
  const advice = `The card asks the person about ${capability}. Nothing was done yet. Wait for their answer.`;
  return new ChatKitError(error.code, error.message, {
    details: { ...error.details, advice },
    allowed_next_actions: [{
      ...repeat,
      capability: CONFIRM_TOOL,
      args: { ...args, [TOOL_ARGUMENT]: capability },
    }],
  });
}
