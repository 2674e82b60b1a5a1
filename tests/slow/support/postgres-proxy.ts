// A TCP proxy in front of a test's PostgreSQL. A silent connection stays open and carries nothing more.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Whether a connection goes silent before the server gets the statement, or after, so only the reply is lost. */
export type Moment = "before" | "after";

/** `delayMs` is added to each round trip. */
export async function startProxy(databaseUrl: string, { delayMs = 0 } = {}) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port), noDelay: true };
  const sockets = new Set<Socket>();
  let trap: { statement: RegExp; moment: Moment; cuts?: boolean; sprung(): void } | undefined;
  let allSilent = false;

  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect(target);
    let silent = false;
    client.on("data", (bytes) => {
      if (silent || allSilent) return;
      // pg writes a short statement and its values in one piece.
      const hit = trap?.statement.test(bytes.toString()) ? trap : undefined;
      if (hit?.moment !== "before") server.write(bytes);
      if (!hit) return;
      silent = true;
      trap = undefined;
      // Only the server's reply shows that the statement has taken effect.
      if (hit.cuts && hit.moment === "after") server.once("data", () => client.destroy());
      else if (hit.cuts) client.destroy();
      hit.sprung();
    });
    const reply = (bytes) => silent || allSilent || client.write(bytes);
    server.on("data", (bytes) => delayMs ? setTimeout(reply, delayMs, bytes) : reply(bytes));
    for (const [socket, other] of [[client, server], [server, client]]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => other.end());
    }
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  url.port = String((proxy.address() as AddressInfo).port);

  return {
    url: url.href,
    /** Silences the one connection that next carries `statement`, and resolves when it has. */
    silence: (statement: RegExp, moment: Moment) =>
      new Promise<void>((sprung) => trap = { statement, moment, sprung }),
    /** Closes the one connection that next carries `statement`, and resolves when it has. */
    cut: (statement: RegExp, moment: Moment) =>
      new Promise<void>((sprung) => trap = { statement, moment, cuts: true, sprung }),
    /** Silences every connection, new ones too. */
    silenceAll: () => void (allSilent = true),
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(proxy.close(), "close");
    },
  };
}
