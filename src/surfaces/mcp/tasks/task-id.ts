// A task's id holds everything that is known about the task, so any instance can serve it. The id grants no
// access: each request for the task is checked as a call by whoever sent it.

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
