import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { DetailedTask, Task, TaskStore } from "@modelcontextprotocol/server/ext/tasks";
import { describeError } from "../../../contract/describe.ts";
import { type ChatKitError, toChatKitError } from "../../../contract/error.ts";
import type { CallOptions } from "../../../contract/kit.ts";
import { askElsewhere, questionIn } from "../../../contract/model/confirmation.ts";
import type { Envelope } from "../../../contract/wire.ts";
import type { Job, Jobs } from "../../../contract/jobs.ts";
import { needsChallenge } from "../../hosting/challenge.ts";
import { STATUS_BY_CODE } from "../../hosting/status.ts";
import type { OwnConnection } from "../install.ts";
import type { ServedKit } from "../served-kit.ts";
import type { ToolOutput } from "../tool-set.ts";
import { targetOf, taskIdOf, type TaskTarget } from "./task-id.ts";

/** A task's record, as its caller has just read it. */
interface Found {
  job: Job;
  target: TaskTarget;
  record: Envelope;
  text: string;
}

const POLL_INTERVAL_MS = 1000;

/** One caller's tasks. It stores nothing: a task is a record, which it reads and cancels as that caller. */
export function recordsAsTasks(
  jobs: Jobs,
  { tools, format, links }: ServedKit,
  connection: OwnConnection,
): TaskStore {
  async function run(capability: string, id: string): Promise<ToolOutput> {
    const options: CallOptions = { surface: "mcp" };
    const output = tools.run(
      capability,
      { id },
      connection.auth(),
      connection.callOptions?.(options) ?? options,
    );
    try {
      return await (connection.track?.(output) ?? output);
    } catch (thrown) {
      const error = toChatKitError(thrown);
      if (needsChallenge(error)) await connection.challenge?.(error);
      throw error;
    }
  }

  async function find(taskId: string): Promise<Found | undefined> {
    const target = targetOf(taskId);
    const job = target && jobs.of(target.resource);
    if (!job) return undefined;
    try {
      const { result, text } = await run(job.get, target.id);
      return { job, target, record: result as Envelope, text };
    } catch (thrown) {
      const error = toChatKitError(thrown);
      // Any other refusal, such as an outage, says nothing about the task, so the client may ask again.
      if (!["NOT_FOUND", "FORBIDDEN", "INVALID_INPUT"].includes(error.code)) throw protocolError(error);
    }
  }

  const isWorking = (found?: Found): boolean => found?.job.statusOf(found.record.state) === "working";

  return {
    create({ context }): Promise<Task> {
      const record = context!.record as Envelope;
      return Promise.resolve(taskOf(targetFor(record), "working", record));
    },
    async get(taskId): Promise<DetailedTask | undefined> {
      const found = await find(taskId);
      if (!found) return undefined;
      const { job, target, record, text } = found;
      const status = job.statusOf(record.state);
      if (status !== "completed") return taskOf(target, status, record);
      const result = format.finish(await format.success({ capability: job.get, result: record, text }));
      return { ...taskOf(target, status, record), result };
    },
    // A record never asks for input, and the protocol has a server ignore answers that it did not ask for.
    update: async (taskId) => !!await find(taskId),
    async cancel(taskId): Promise<boolean> {
      const found = await find(taskId);
      // The protocol has a server acknowledge the request, even if the work can't be stopped.
      if (!found?.job.cancel || !isWorking(found)) return !!found;
      try {
        await run(found.job.cancel, found.target.id);
      } catch (thrown) {
        const question = questionIn(thrown);
        const error = question ? askElsewhere(links, question) : toChatKitError(thrown);
        const hasJustEnded = error.code === "ILLEGAL_TRANSITION" && !isWorking(await find(taskId));
        if (!hasJustEnded) throw protocolError(error);
      }
      return true;
    },
  };
}

/** The target of the task that a write's result starts. */
export function targetFor({ resource, id, at }: Envelope): TaskTarget {
  return { resource, id: id!, createdAt: at };
}

function taskOf<Status extends Task["status"]>(
  target: TaskTarget,
  status: Status,
  { state, at, ignored }: Envelope,
): Task & { status: Status } {
  return {
    status,
    taskId: taskIdOf(target),
    statusMessage: ignored ? `${state} (ignored arguments: ${ignored.join(", ")})` : state,
    createdAt: target.createdAt,
    lastUpdatedAt: at,
    ttlMs: null,
    pollIntervalMs: POLL_INTERVAL_MS,
  };
}

function protocolError(refusal: ChatKitError): ProtocolError {
  const { error } = refusal.toJSON();
  const isCallersFault = (STATUS_BY_CODE[refusal.code] ?? 500) < 500;
  const code = isCallersFault ? ProtocolErrorCode.InvalidRequest : ProtocolErrorCode.InternalError;
  return new ProtocolError(code, describeError(error), error);
}
