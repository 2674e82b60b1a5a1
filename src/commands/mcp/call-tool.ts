import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import { timerDelay } from "../../base/timers.ts";
import { callOptionsFor } from "../../surfaces/cli/interactive-call.ts";
import { catchCtrlC } from "../../surfaces/cli/interrupt.ts";
import { writeOutput } from "../../surfaces/cli/output.ts";
import type { Invocation } from "../../surfaces/cli/parse.ts";
import { UNKNOWN_OUTCOME } from "../../surfaces/cli/render.ts";
import { EXIT } from "../../surfaces/cli/run-cli.ts";
import { sanitize, sanitizedJson } from "../../surfaces/cli/sanitize.ts";
import type { Terminal } from "../../surfaces/cli/terminal.ts";
import type { Connection } from "./connect.ts";
import { Questions } from "./questions.ts";
import { toolOutput } from "./tool-output.ts";

/** The errors that a server gives before it runs a tool. */
const REFUSALS: number[] = [
  ProtocolErrorCode.ParseError,
  ProtocolErrorCode.InvalidRequest,
  ProtocolErrorCode.MethodNotFound,
  ProtocolErrorCode.InvalidParams,
  ProtocolErrorCode.MissingRequiredClientCapability,
  ProtocolErrorCode.UnsupportedProtocolVersion,
  ProtocolErrorCode.UrlElicitationRequired,
];

/** Calls a tool, shows its progress, questions and result, and returns the exit code. */
export async function callTool(
  connection: Connection,
  invocation: Invocation,
  terminal: Terminal,
): Promise<number> {
  const { json, yes, syntax } = invocation;
  const report = (message: string): Promise<void> =>
    terminal.printToStderr(`${json ? sanitizedJson({ error: { message } }) : sanitize(message)}\n`);
  const questions = new Questions(terminal, yes);
  const { signal, release } = catchCtrlC(terminal, json);
  let result: CallToolResult;
  try {
    result = await request(connection, invocation, { terminal, questions, signal });
  } catch (error) {
    const reason = signal.aborted ? "It was cancelled" : connection.explain(error);
    const mayHaveWritten = !syntax.info.read_only && !isRefusal(error) && !questions.declined;
    const advice = mayHaveWritten ? `. ${UNKNOWN_OUTCOME}` : "";
    await report(`The call failed: ${reason}${advice}`);
    if (questions.declined) await report(questions.declined);
    return signal.aborted ? EXIT.interrupted : EXIT.refused;
  } finally {
    release();
  }

  const output = toolOutput(result, connection);
  // After a declined question a server may report success although it did nothing, which would mislead a script.
  if (!result.isError && !questions.declined) {
    return await writeOutput(output, invocation, terminal) ? EXIT.done : EXIT.incomplete;
  }
  await terminal.printToStderr(json ? `${sanitizedJson(result)}\n` : output.render(false));
  if (questions.declined) await report(questions.declined);
  else if (!json && !output.render(false)) await report("The tool failed, and did not say why.");
  return EXIT.refused;
}

function request(
  { client, timeout = timerDelay(Infinity) }: Connection,
  { syntax: { info }, args, json }: Invocation,
  { terminal, questions, signal }: { terminal: Terminal; questions: Questions; signal: AbortSignal },
): Promise<CallToolResult> {
  client.setRequestHandler(
    "elicitation/create",
    ({ params }, { mcpReq }) => questions.answer(params, AbortSignal.any([signal, mcpReq.signal])),
  );
  // The SDK's `onprogress` loses a report that arrives together with the result, and adds reports of its own.
  const { onProgress } = callOptionsFor({ terminal, signal, json });
  client.setNotificationHandler(
    "notifications/progress",
    ({ params: { progress, total, message, _meta } }) => {
      onProgress({ progress, total, message, data: _meta?.["chat-kit/data"] });
    },
  );
  const { name } = info;
  return client.callTool({ name, arguments: args, _meta: { progressToken: "call" } }, {
    signal,
    // By default there is none, since a call may be slow and the person can press Ctrl-C.
    timeout,
    // The output schema is left out, or the SDK would throw away a result that does not match it.
    toolDefinition: { name, inputSchema: info.input_schema as Tool["inputSchema"] },
  });
}

/** Whether the server turned the request down. After any other failure the tool may have run. */
function isRefusal(error: unknown): boolean {
  if (error instanceof SdkHttpError) return error.status < 500;
  return error instanceof ProtocolError && REFUSALS.includes(error.code);
}
