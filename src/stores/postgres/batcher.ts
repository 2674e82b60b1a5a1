/**
 * Makes a function that sends its item at once, unless an earlier send is still running. Items that arrive meanwhile
 * are sent together when the earlier send ends. They wait at most `maxWaitMs`, since its connection may be dead.
 */
export function createBatcher<Item, Reply>(
  maxWaitMs: number,
  send: (items: Item[]) => Promise<Reply>,
): (item: Item) => Promise<Reply> {
  let sending = 0;
  let next: { items: Item[]; reply: Promise<Reply>; start(): void } | undefined;

  async function sendNow(items: Item[]): Promise<Reply> {
    sending++;
    try {
      return await send(items);
    } finally {
      sending--;
      next?.start();
    }
  }

  function openBatch(): NonNullable<typeof next> {
    const items: Item[] = [];
    const timer = setTimeout(start, maxWaitMs);
    let resolve: (reply: Promise<Reply>) => void;
    function start(): void {
      clearTimeout(timer);
      next = undefined;
      resolve(sendNow(items));
    }
    return { items, start, reply: new Promise((settle) => resolve = settle) };
  }

  return (item) => {
    if (!sending) return sendNow([item]);
    next ??= openBatch();
    next.items.push(item);
    return next.reply;
  };
}
