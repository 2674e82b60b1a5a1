// A task's id holds all that is known of the task, so any instance can answer for it. It grants nothing: each
// request for the task is a call by its own caller.

/** The record that a task stands for. */
export interface TaskTarget {
  resource: string;
  id: string;
  /** When the task began, as an ISO time. */
  createdAt: string;
}

/** The id of a task. It is plain ASCII, since clients repeat it in a header. */
export function taskIdOf({ resource, id, createdAt }: TaskTarget): string {
  return new URLSearchParams({ resource, id, at: String(Date.parse(createdAt)) }).toString();
}

/** Reads a task's id. Undefined for text that `taskIdOf` did not write. */
export function targetOf(taskId: string): TaskTarget | undefined {
  const { resource, id, at } = Object.fromEntries(new URLSearchParams(taskId));
  const createdAt = new Date(Number(at)).toJSON();
  if (!resource || !id || !createdAt) return undefined;
  const target = { resource, id, createdAt };
  return taskIdOf(target) === taskId ? target : undefined;
}
