import { Pool } from "pg";
import { postgresSql, sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { afterAll, beforeAll, describe } from "../../support/bdd.ts";
import { processCases } from "../support/ledger-processes.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";

const timeout = 180_000;

describe("processes on one PostgreSQL", { skip, timeout }, () => {
  const pools: Pool[] = [];
  let postgres: Postgres;
  beforeAll(async () => postgres = await startPostgres());
  afterAll(async () => {
    await Promise.all(pools.map((pool) => pool.end()));
    await postgres.close();
  });

  processCases({
    racers: 4,
    msLeft: "extract(epoch FROM expires_at - now()) * 1000",
    async create() {
      const location = await postgres.createDatabase();
      // The cluster may stop before an ended pool's connections have closed.
      pools.push(new Pool({ connectionString: location, max: 1 }).on("error", () => {}));
      return { location, sql: postgresSql(pools.at(-1)) };
    },
  });
});

describe("processes on one SQLite file", { timeout }, () => {
  const files = sqliteFiles();
  afterAll(() => files.remove());

  processCases({
    racers: 2,
    msLeft: "expires_at - round(unixepoch('subsec') * 1000)",
    create() {
      const location = files.path();
      return Promise.resolve({ location, sql: sqliteSql(files.open(location, { timeout: 30_000 })) });
    },
  });
});
