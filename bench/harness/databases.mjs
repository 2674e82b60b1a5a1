import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { skip, startPostgres } from "../../tests/slow/support/postgres.ts";

async function runOn(url, statement) {
  const client = new pg.Client(url);
  await client.connect();
  return await client.query(statement).finally(() => client.end());
}

/**
 * Lends `measure` a way to make databases in a new cluster, and adds the cluster's version to its results.
 * `createDatabase(...statements)` runs the statements in a new database, and resolves to its URL.
 */
export async function withPostgres(title, measure) {
  if (skip) return [{ title, skipped: skip }];
  const cluster = await startPostgres({ durable: true });
  try {
    const { rows: [{ server_version }] } = await runOn(
      cluster.urlOf("postgres"),
      "SHOW server_version",
    );
    const results = await measure(async (...statements) => {
      const url = await cluster.createDatabase();
      for (const statement of statements) await runOn(url, statement);
      return url;
    });
    return results.map((result) => ({
      ...result,
      version: `PostgreSQL ${server_version.split(" ")[0]}`,
    }));
  } finally {
    await cluster.close();
  }
}

/** Lends `measure` a way to name SQLite files, and removes them when it is over. */
export async function withSqliteFiles(measure) {
  const folder = mkdtempSync(join(tmpdir(), "chat-kit-bench-"));
  try {
    return await measure((name) => join(folder, `${name}.db`));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
