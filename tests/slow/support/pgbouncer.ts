// A pgbouncer in transaction mode, in front of a test's PostgreSQL.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { freePort } from "./postgres.ts";

export const PGBOUNCER = "/usr/sbin/pgbouncer";

/** Starts one that shares `size` connections to the server among all its clients. */
export async function startPgbouncer(databaseUrl: string, size: number) {
  const url = new URL(databaseUrl);
  const directory = mkdtempSync(join(tmpdir(), "chat-kit-pgbouncer-"));
  chmodSync(directory, 0o755);
  const [file, port] = [join(directory, "pgbouncer.ini"), await freePort()];
  const settings = [
    "[databases]",
    `* = host=${url.hostname} port=${url.port} user=${url.username}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
    `default_pool_size = ${size}`,
    // Each transaction then gets another connection than the last one had.
    "server_round_robin = 1",
  ];
  writeFileSync(file, `${settings.join("\n")}\n`);
  // It refuses to run as root.
  const user = process.getuid!() === 0 ? ["-u", "postgres"] : [];
  const child = spawn(PGBOUNCER, [...user, file], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "close");
  let log = "";
  await new Promise<void>((resolve, reject) => {
    exited.then(() => reject(new Error(`pgbouncer did not start:\n${log}`)), reject);
    child.stderr.on("data", (text) => (log += text).includes("process up") && resolve());
  });
  url.port = String(port);
  return {
    url: url.href,
    async close() {
      child.kill("SIGKILL");
      await exited;
      rmSync(directory, { recursive: true });
    },
  };
}
