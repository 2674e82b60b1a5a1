import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { sleep } from "../../base/timers.ts";

/** The only address that the workbench listens on. */
export const LOOPBACK = "127.0.0.1";

/** Checks that a port is free, or finds one for 0. Every reload then uses it, so the page can reconnect. */
export async function freePort(wanted: number): Promise<number> {
  const probe = createServer().listen(wanted, LOOPBACK);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Waits until the port accepts connections. Returns false if the signal is aborted first. */
export async function untilListening(port: number, signal: AbortSignal): Promise<boolean> {
  while (!signal.aborted) {
    const socket = connect(port, LOOPBACK);
    const isUp = await once(socket, "connect").then(() => true, () => false);
    socket.destroy();
    if (isUp) return true;
    await sleep(50, signal);
  }
  return false;
}
