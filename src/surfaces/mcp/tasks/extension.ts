import type { ServerContext } from "@modelcontextprotocol/server";
import { declaresTasksExtension, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import type { Envelope } from "../../../contract/wire.ts";
import { waitActionOf } from "../../../contract/jobs.ts";
import type { OwnConnection, ToolHandler } from "../install.ts";
import type { ServedKit } from "../served-kit.ts";
import { taskIdOf } from "./task-id.ts";
import { recordsAsTasks, targetFor } from "./task-store.ts";

/** The tasks extension for one caller. */
export interface Tasks {
  extension: TasksExtension;
  /** Wraps a handler, so that it returns a task when a write has started a long job. */
  around(handleTool: ToolHandler): ToolHandler;
}

/** Clients repeat a task's id in a header, and servers limit the size of headers. */
const MAX_TASK_ID_LENGTH = 2000;

/** Serves a kit's working records as tasks. Undefined for a kit that has none. */
export function tasksFor(kit: ServedKit, connection: OwnConnection): Tasks | undefined {
  const { source, jobs, tools } = kit;
  if (!jobs) return undefined;
  // The SDK tells a store nothing of who is calling, so each caller has an extension of their own.
  const extension = new TasksExtension(recordsAsTasks(jobs, kit, connection));

  const mayStart = (name: string, args: unknown, context: ServerContext): boolean => {
    const capability = declaresTasksExtension(context) &&
      tools.capabilityOf(name, args as Record<string, unknown>);
    return !!capability && jobs.mayStart(capability);
  };
  const fitsTask = (record: Envelope): boolean =>
    // A task has no place for the write's own attachments.
    !!waitActionOf(source, record) && !record.attachments &&
    taskIdOf(targetFor(record)).length <= MAX_TASK_ID_LENGTH;

  return {
    extension,
    around: (handleTool) => (name, args, context) =>
      handleTool(name, args, context, (result) => {
        const record = result as Envelope; // only a create or a transition may start a job
        if (!mayStart(name, args, context) || !fitsTask(record)) return undefined;
        return extension.create(context, { context: { record } });
      }),
  };
}
