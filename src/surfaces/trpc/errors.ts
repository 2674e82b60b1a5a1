import { fieldsOf } from "../../base/objects.ts";
import { ChatKitError, toChatKitError } from "../../contract/error.ts";
import { statusOf } from "../hosting/status.ts";

/** tRPC's code for each status that the kit returns. */
const CODES = new Map([
  [400, "BAD_REQUEST"],
  [401, "UNAUTHORIZED"],
  [402, "PAYMENT_REQUIRED"],
  [403, "FORBIDDEN"],
  [404, "NOT_FOUND"],
  [409, "CONFLICT"],
  [428, "PRECONDITION_REQUIRED"],
  [429, "TOO_MANY_REQUESTS"],
  [503, "SERVICE_UNAVAILABLE"],
]);

/** tRPC recognises its errors by this name, so the class does not have to be imported. */
const TRPC_ERROR = "TRPCError";

/** What to throw to tRPC for a refusal. One of tRPC's own errors, from the `auth` option, stays as it is. */
export function toTrpcError(thrown: unknown): unknown {
  if (fieldsOf(thrown).name === TRPC_ERROR) return thrown;
  const refusal = toChatKitError(thrown);
  const code = CODES.get(statusOf(refusal)) ?? "INTERNAL_SERVER_ERROR";
  return Object.assign(new Error(refusal.message, { cause: refusal }), { name: TRPC_ERROR, code });
}

/** The formatter that puts a refusal in `data.kit`. It leaves any other error to the root's own formatter. */
export function formatRefusal(
  { error, shape }: { error: Error; shape: { data: object } },
): object | undefined {
  if (!ChatKitError.is(error.cause)) return undefined;
  const { stack: _, ...data } = fieldsOf(shape.data);
  return { ...shape, data: { ...data, kit: error.cause.toJSON().error } };
}
