// A card follows its record with a call that stays open for 20 seconds. Over HTTP/1.1 a browser opens only six
// connections to a server, so without these limits the cards would block the chat.

const MOST_WAITS = 3;

const waits = new Set<Promise<unknown>>();

/** Runs a card's wait once fewer than `MOST_WAITS` are open. */
export async function whenFree<Result>(wait: () => Promise<Result>): Promise<Result> {
  while (waits.size >= MOST_WAITS) await Promise.race(waits);
  const result = wait();
  const ended: Promise<unknown> = result.catch(() => {}).then(() => waits.delete(ended));
  waits.add(ended);
  return result;
}

/**
 * Calls `listener` when the card inside `container` cancels its wait, as it does when it leaves the screen.
 * `MCPAppRenderer` drops that notification. Returns a function that stops listening.
 */
export function onCancel(container: HTMLElement, listener: () => void): () => void {
  function receive({ source, data }: MessageEvent): void {
    const isFromCard = source === container.querySelector("iframe")?.contentWindow;
    if (isFromCard && data?.method === "notifications/cancelled") listener();
  }
  addEventListener("message", receive);
  return () => removeEventListener("message", receive);
}
