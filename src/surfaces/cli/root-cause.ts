import { fieldsOf } from "../../base/objects.ts";

/** The innermost `cause` of an error. Node, Deno and Bun put the reason for a network error at different depths. */
export function rootCause(error: unknown): Record<string, unknown> {
  let cause = fieldsOf(error);
  while (cause.cause) cause = fieldsOf(cause.cause);
  return cause;
}
