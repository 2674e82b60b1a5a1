// The desk under Deno.serve or Bun.serve, with their defaults. Deno finds the source only from outside tests/slow.
import { createDesk } from "./desk.ts";
import { fetchHost } from "./fetch-host.ts";

const { fetch } = fetchHost(createDesk().kit);
const address = { hostname: "127.0.0.1", port: 0 };

if ("Bun" in globalThis) console.log(Bun.serve({ ...address, fetch }).url.href);
else Deno.serve({ ...address, onListen: ({ port }) => console.log(`http://127.0.0.1:${port}`) }, fetch);
