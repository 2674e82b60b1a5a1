import { ChatKitError } from "@afford/chat-kit";

/** A promise that the test resolves. */
export function gate<T = void>() {
  let open!: (value: T) => void;
  const opened = new Promise<T>((resolve) => open = resolve);
  return { open, opened };
}

/** The ChatKitError that a call rejects with. Throws if it does anything else. */
export async function refusal(call: Promise<unknown>) {
  const outcome = await call.then(
    (result) => new Error(`Not refused: ${JSON.stringify(result)}`),
    (error) => error,
  );
  if (!ChatKitError.is(outcome)) throw outcome;
  return outcome;
}
