// A throw-away PostgreSQL cluster from Debian's binaries, which a test may stop and start at will.
import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";

const ROOT = "/usr/lib/postgresql";
const BIN = (existsSync(ROOT) ? readdirSync(ROOT) : [])
  .sort((a, b) => Number(b) - Number(a))
  .map((version) => join(ROOT, version, "bin"))
  .find((bin) => existsSync(join(bin, "initdb")));

/** The `skip` option of a suite that needs PostgreSQL. In CI nothing is skipped, so such a suite fails. */
export const skip = !BIN && process.env.CI !== "true" && "PostgreSQL is not installed";

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** Starts a new cluster on loopback. `durable` keeps fsync on, for measurements. Sessions may use `locale`. */
export async function startPostgres({ durable = false, locale = "" } = {}) {
  if (!BIN) throw new Error(`PostgreSQL is not installed: there is no ${ROOT}/*/bin/initdb`);
  const directory = mkdtempSync(join(tmpdir(), "chat-kit-postgres-"));
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
  const owner = process.getuid!() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (owner) chownSync(directory, owner.uid, owner.gid);
  const options = { ...owner, cwd: directory, env: { LC_ALL: "C", LOCPATH: directory } };
  const run = (program: string, ...args: string[]) => promisify(execFile)(join(BIN, program), args, options);

  await run("initdb", "-D", directory, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync");
  if (locale) {
    await promisify(execFile)("localedef", ["-i", locale, "-f", "UTF-8", join(directory, locale)], options);
  }
  const port = await freePort();
  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  let server: ChildProcess | undefined;
  let databases = 0;
  const abandon = () => server?.kill("SIGQUIT");
  process.on("exit", abandon);

  async function start() {
    const settings = [
      "listen_addresses=127.0.0.1",
      `port=${port}`,
      "unix_socket_directories=",
      `fsync=${durable}`,
    ];
    const args = ["-D", directory, ...settings.flatMap((setting) => ["-c", setting])];
    const child = server = spawn(join(BIN!, "postgres"), args, {
      ...options,
      stdio: ["ignore", "ignore", "pipe"],
    });
    let log = "";
    await new Promise<void>((resolve, reject) => {
      child.on("error", reject).on("close", () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
      child.stderr.on("data", function read(text) {
        if (!(log += text).includes("ready to accept connections")) return;
        child.stderr.off("data", read).resume();
        resolve();
      });
    });
  }

  /** A fast shutdown: it ends every connection. */
  async function stop() {
    const child = server;
    server = undefined;
    if (child?.kill("SIGINT")) await once(child, "exit");
  }

  await start();
  return {
    start,
    stop,
    urlOf,
    /** Runs a file of SQL, such as a dump. */
    psql: (url: string, file: string) =>
      promisify(execFile)(join(BIN, "psql"), ["-X", "-v", "ON_ERROR_STOP=1", "-f", file, url]),
    /** Makes an empty database, and answers with its URL. */
    async createDatabase(clauses = "") {
      const name = `test_${++databases}`;
      await run("psql", "-X", "-c", `CREATE DATABASE ${name} ${clauses}`, urlOf("postgres"));
      return urlOf(name);
    },
    /** Stops the cluster and removes its files. */
    async close() {
      await stop();
      process.off("exit", abandon);
      rmSync(directory, { recursive: true });
    },
  };
}

/** Neither PostgreSQL nor pgbouncer can be given port 0. */
export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Runs `work`, and counts the commits that the whole cluster has written to its log meanwhile. */
export async function countCommits(pool, work: () => Promise<unknown>) {
  await pool.query("CREATE EXTENSION IF NOT EXISTS pg_walinspect");
  const position = async () => (await pool.query("SELECT pg_current_wal_flush_lsn() AS at")).rows[0].at;
  const start = await position();
  await work();
  const { rows } = await pool.query(
    "SELECT count FROM pg_get_wal_stats($1, $2, true) AS stats (kind) WHERE kind = 'Transaction/COMMIT'",
    [start, await position()],
  );
  return Number(rows[0]?.count ?? 0);
}
