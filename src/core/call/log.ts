import { toJson } from "../../base/json.ts";
import type { Log, LogLevel } from "../declare/contexts.ts";
import { detached } from "./hooks.ts";

/** Where `log` writes: pino, or any logger that takes the fields first. */
export type Logger = Record<LogLevel, (fields: Record<string, unknown>, message: string) => unknown>;

/** The levels, lowest first. */
export const LOG_LEVELS: readonly LogLevel[] = ["debug", "info", "warn", "error"];

/** An error may be its own cause. */
const MAX_CAUSES = 5;

/** The `log` of one call. `onFailure` is given anything that the logger throws. */
export function createLog(
  logger: Logger | undefined,
  call: { callId: string; capability: string },
  onFailure: (error: unknown) => void,
): Log {
  const at = (level: LogLevel): Log[LogLevel] => (message, given) =>
    detached(() => {
      // An error's message and stack would be lost in a spread. `err` is pino's name for it.
      const fields = { ...given instanceof Error ? { err: given } : given, ...call };
      return logger ? logger[level](fields, message) : writeToStderr(level, fields, message);
    }, onFailure);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

function writeToStderr(level: LogLevel, fields: Record<string, unknown>, msg: string): void {
  const own = { level, time: new Date().toISOString(), msg };
  const values = Object.entries(fields).map(([key, value]) => [key, loggable(value)]);
  console.error(JSON.stringify({ ...own, ...Object.fromEntries(values), ...own }));
}

/** One field that JSON can't hold must not cost the whole line. */
function loggable(value: unknown, depth = 0): unknown {
  if (value instanceof Error) {
    const { name: type, message, stack, cause } = value;
    return { type, message, stack, cause: depth < MAX_CAUSES ? loggable(cause, depth + 1) : undefined };
  }
  try {
    return toJson(value);
  } catch {
    return "[not JSON]";
  }
}
