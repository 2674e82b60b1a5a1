import { race } from "@afford/chat-kit/testing";
import { ChatKitError } from "@afford/chat-kit";
import { type Child, startServer } from "./processes.ts";
import { post } from "./servers.ts";

export type Server = Awaited<ReturnType<ReturnType<typeof fleet>["start"]>>;

/** Server processes of the invoices, until `stop`. */
export function fleet() {
  const running: Child[] = [];
  return {
    async start(env: Record<string, string>) {
      const server = await startServer("tests/fixtures/sql-invoices-server.ts", env);
      running.push(server);
      return {
        ...server,
        tell: (command: "go" | "freeze") => server.process.stdin.write(`${command}\n`),
        /** The `effectKey` of a held payment, once it has reached the bank. */
        paying: async () => (await server.until("stdout", /paying (\w+)\n/))[1],
        async call(capability: string, id: string, key?: string, memo?: string) {
          const headers: Record<string, string> = key ? { "idempotency-key": key } : {};
          const body = await (await post(`${server.url}/api/kit/${capability}`, { id, memo }, headers))
            .json();
          if (body.error) throw ChatKitError.from(body);
          return body;
        },
      };
    },
    stop: () => Promise.all(running.splice(0).map((server) => server.stop())),
  };
}

/** Sends 200 payments at once, so that every server is asked for each of the invoices. */
export async function stampede(servers: Server[], invoices: string[], key?: string) {
  const { won, replayed, refused } = await race(200, (index) => {
    const id = invoices[Math.floor(index / servers.length) % invoices.length];
    return servers[index % servers.length].call("invoice_pay", id, key);
  });
  const outcome: Record<string, number> = { won: won.length, replayed: replayed.length };
  for (const { code } of refused) outcome[code] = (outcome[code] ?? 0) + 1;
  return outcome;
}
