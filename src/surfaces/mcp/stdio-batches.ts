import { type JSONRPCMessage, parseJSONRPCMessage } from "@modelcontextprotocol/server";
import { fieldsOf } from "../../base/objects.ts";
import { ChatKitError } from "../../contract/error.ts";
import { normalizeArguments, requestIdOf, rpcRefusal, unreadableMessage } from "./messages.ts";

/** The one version of MCP that has batches. */
const BATCH_VERSION = "2025-03-26";
const MAX_BATCH_SIZE = 100;

/** Splits JSON-RPC batches into messages, and joins the responses of each batch into one line. */
export interface Batches {
  /** The messages that a line's JSON holds. Throws if it is neither a message nor a batch that is allowed. */
  split(json: unknown): JSONRPCMessage[];
  /**
   * Adds a response to its batch, and resolves once the batch is written. Undefined if it belongs to no
   * batch.
   */
  collect(message: JSONRPCMessage): Promise<void> | undefined;
}

interface Batch {
  responses: unknown[];
  /** How many of its requests have not ended. */
  running: number;
  written: Promise<void>;
  markWritten(): void;
}

/** The batches of one connection. */
export function createBatches(write: (line: string) => Promise<void>): Batches {
  const batchById = new Map<unknown, Batch>();
  let allowed = false;

  function writeIfComplete({ running, responses, markWritten }: Batch): void {
    if (running === 0 && responses.length > 0) write(`${JSON.stringify(responses)}\n`).then(markWritten);
  }

  /** A cancelled request ends with no response. */
  function endRequest(id: unknown, response?: JSONRPCMessage): Promise<void> | undefined {
    const batch = batchById.get(id);
    if (!batch) return undefined;
    batchById.delete(id);
    if (response) batch.responses.push(response);
    batch.running--;
    writeIfComplete(batch);
    return batch.written;
  }

  function parse(json: unknown): JSONRPCMessage {
    normalizeArguments(json);
    const message = parseJSONRPCMessage(json);
    if (!("method" in message)) return message;
    if (message.method === "initialize") allowed = message.params?.protocolVersion === BATCH_VERSION;
    if (message.method === "notifications/cancelled") endRequest(message.params?.requestId);
    return message;
  }

  function join(batch: Batch, json: unknown): JSONRPCMessage[] {
    try {
      if (fieldsOf(json).method === "initialize") throw invalid("Send initialize alone, not in a batch");
      const message = parse(json);
      if ("method" in message && "id" in message) {
        if (batchById.has(message.id)) throw invalid("A running request already has this id: use a new id");
        batchById.set(message.id, batch);
        batch.running++;
      }
      return [message];
    } catch (thrown) {
      batch.responses.push(rpcRefusal(unreadableMessage(thrown), requestIdOf(json)));
      return [];
    }
  }

  return {
    split(json): JSONRPCMessage[] {
      if (!Array.isArray(json)) return [parse(json)];
      if (!allowed) throw invalid(`Only protocol ${BATCH_VERSION} has batches: send one message per line`);
      if (json.length === 0 || json.length > MAX_BATCH_SIZE) {
        throw invalid(`A batch must hold from 1 to ${MAX_BATCH_SIZE} messages`);
      }
      let markWritten!: () => void;
      const written = new Promise<void>((resolve) => markWritten = resolve);
      // `running` starts at 1, so that a cancellation inside the batch can't complete it while it is being
      // read.
      const batch: Batch = { responses: [], running: 1, written, markWritten };
      const messages = json.flatMap((item) => join(batch, item));
      batch.running--;
      writeIfComplete(batch);
      return messages;
    },
    collect: (message) => "method" in message ? undefined : endRequest(message.id, message),
  };
}

function invalid(message: string): ChatKitError {
  return new ChatKitError("INVALID_INPUT", message);
}
