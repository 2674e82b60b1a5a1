import type { Progress } from "../../contract/wire.ts";

type OnProgress = (progress: Progress) => unknown;

/**
 * Carries the SDK's event stream to a client, and tells the sender when the client has caught up. The SDK
 * queues every notification at once, however little the client reads, so the waiting has to be done here.
 */
export interface PacedStream {
  /** Waits until `source` has sent something or has ended, and then returns the stream for the client. */
  carry(source: ReadableStream<Uint8Array>): Promise<ReadableStream<Uint8Array>>;
  /** Makes each report of progress wait until the client has read what is queued, or the stream is over. */
  pace(notify: OnProgress): OnProgress;
  /** Ends all waiting, for example when the reply turns out not to be a stream. */
  release(): void;
}

/** Creates the paced stream of one request. */
export function createPacedStream(): PacedStream {
  let isBehind = true; // no client reads before `carry` has resolved
  let isOver = false;
  const waiters: (() => void)[] = [];

  function wake(): void {
    isBehind = false;
    for (const resolve of waiters.splice(0)) resolve();
  }

  function release(): void {
    isOver = true;
    wake();
  }

  async function carry(source: ReadableStream<Uint8Array>): Promise<ReadableStream<Uint8Array>> {
    const reader = source.getReader();
    const first = await reader.read();

    // The source is read without pause, so that the only queue is the one whose size is known here.
    async function forward(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      for (let chunk = first; !chunk.done; chunk = await reader.read()) {
        controller.enqueue(chunk.value);
        isBehind = controller.desiredSize! <= 0;
      }
      if (!isOver) controller.close();
    }

    return new ReadableStream({
      start: (controller) => void forward(controller).catch((error) => controller.error(error)).then(release),
      pull: wake, // called whenever the queue is empty
      cancel(reason): Promise<void> {
        release();
        return reader.cancel(reason);
      },
    });
  }

  return {
    carry,
    pace: (notify) => async (progress) => {
      await notify(progress);
      if (isBehind && !isOver) await new Promise<void>((resolve) => waiters.push(resolve));
    },
    release,
  };
}
