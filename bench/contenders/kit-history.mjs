import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createKit, initKit, memoryHistory, memoryLedger } from "@afford/chat-kit";
import { postgresHistory, postgresLedger, postgresTransaction, sqliteHistory } from "@afford/chat-kit/sql";
import { z } from "zod";
import { connect, RECORDS } from "../work/counters.mjs";
import { crash, openPool, openSqlite } from "../work/stores.mjs";

const MEMORY_ENTRIES = 100_000;
const [ENTRIES_A_RECORD, PAGE_SIZE, BATCH_SIZE] = [100, 50, 5000];

/** A counter's version is its total, so each entry tells which write it is for. */
function counterKit(hasHistory, options) {
  const recordOf = (total) => ({
    state: "open",
    version: total,
    view: { total },
  });
  const counter = initKit().defineResource({
    name: "counter",
    states: ["open"],
    view: z.object({ total: z.int() }),
    ...hasHistory && { history: true },
    load: async (id, { ctx }) => recordOf(await ctx.total(id)),
    transitions: {
      add: {
        from: "open",
        to: "open",
        title: "Add one",
        execute: async (_, { ctx, id }) => recordOf(await ctx.add(id)),
      },
    },
  });
  return createKit({
    resources: [counter],
    principal: () => "writer",
    onError: crash,
    ...options,
  });
}

/** Checks that a record's entries are those of its latest writes, with no gap, and counts them. */
async function countEntries({ history, ctx }, id) {
  const total = await ctx.total(id);
  const { entries } = await history.read({ resource: "counter", id }, {
    limit: total + 1,
  });
  entries.forEach(({ version }, age) => assert.equal(version, total - age));
  return entries.length;
}

function writer({ ids, hasHistory, maxEntries = Infinity }, options) {
  const kit = counterKit(hasHistory, options);
  let writes = 0;
  async function call(n) {
    const { data } = await kit.call("counter_add", { id: ids[n % RECORDS] });
    assert.equal(data.total, Math.floor(n / RECORDS) + 1);
    writes++;
  }
  async function checkEntries() {
    let entries = 0;
    for (const id of ids) entries += await countEntries(options, id);
    assert.equal(entries, hasHistory ? Math.min(writes, maxEntries) : 0);
  }
  return { call, answers: { checkEntries } };
}

export function memoryWriter({ hasHistory }) {
  const totals = new Map(
    Array.from({ length: RECORDS }, () => [randomUUID(), 0]),
  );
  return writer({
    ids: [...totals.keys()],
    hasHistory,
    maxEntries: MEMORY_ENTRIES,
  }, {
    ctx: {
      total: (id) => totals.get(id),
      add: (id) => totals.set(id, totals.get(id) + 1).get(id),
    },
    history: memoryHistory({ maxEntries: MEMORY_ENTRIES }),
  });
}

export async function postgresWriter({ url, hasHistory }) {
  const { pool, ids, roundTrips } = await connect(url);
  function countersOn(db) {
    const totalFrom = (sql) => async (id) => (await db.query(sql, [id])).rows[0].total;
    return {
      total: totalFrom("SELECT total FROM counters WHERE id = $1"),
      add: totalFrom(
        "UPDATE counters SET total = total + 1 WHERE id = $1 RETURNING total",
      ),
    };
  }
  const options = {
    ctx: countersOn(pool),
    ledger: await postgresLedger(pool),
    transaction: postgresTransaction(pool, (_, db) => countersOn(db)),
    history: await postgresHistory(pool),
  };
  return { roundTrips, ...writer({ ids, hasHistory }, options) };
}

/** The records take turns, as in real use, so one record's entries are spread over the whole table. */
async function fill(history, ids, size) {
  for (let first = 0; first < size; first += BATCH_SIZE) {
    const at = new Date().toISOString();
    await history.append(
      Array.from(
        { length: Math.min(BATCH_SIZE, size - first) },
        (_, offset) => {
          const [id, version] = [
            ids[(first + offset) % ids.length],
            Math.floor((first + offset) / ids.length) + 1,
          ];
          const from = version === 1 ? null : "open";
          const move = {
            capability: "counter_add",
            title: "Add one",
            from,
            to: "open",
          };
          return {
            record: { resource: "counter", id },
            entry: {
              at,
              ...move,
              version,
              caller: "writer",
              surface: "direct",
              call_id: `${id} ${version}`,
            },
          };
        },
      ),
    );
  }
}

/** Stores `size` entries. A call reads the first page of one record, or after `spread` of each record in turn. */
async function reader(history, size, appender = history) {
  const ids = Array.from(
    { length: size / ENTRIES_A_RECORD },
    () => randomUUID(),
  );
  await fill(appender, ids, size);
  // Records that were written one after another share pages, which would spare the next read some work.
  ids.sort();
  const kit = counterKit(true, {
    ctx: { total: () => ENTRIES_A_RECORD },
    ledger: memoryLedger(),
    history,
  });
  let isSpread = false;
  return {
    answers: { spread: () => isSpread = true },
    async call(n) {
      const id = ids[isSpread ? n % ids.length : 0];
      const { data: { entries } } = await kit.call("counter_history", { id });
      assert.equal(entries.length, PAGE_SIZE);
      entries.forEach(({ call_id }, age) => assert.equal(call_id, `${id} ${ENTRIES_A_RECORD - age}`));
    },
  };
}

const COUNT = "SELECT count(*) AS stored FROM chat_kit_history";

export async function sqliteReader({ file, size }) {
  const db = openSqlite(file);
  const history = await sqliteHistory(db);
  // The large cache is only to fill the file sooner. Reads get the default one.
  const { cache_size } = db.prepare("PRAGMA cache_size").get();
  db.exec("PRAGMA cache_size = -500000; BEGIN");
  const contender = await reader(history, size, history.within(db));
  db.exec(
    `COMMIT; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA cache_size = ${cache_size}`,
  );
  assert.equal(db.prepare(COUNT).get().stored, size);
  return contender;
}

export async function postgresReader({ url, size }) {
  const pool = openPool(url);
  const contender = await reader(await postgresHistory(pool), size);
  // Otherwise the server would do this by itself, in the middle of the rounds.
  await pool.query("VACUUM ANALYZE chat_kit_history");
  await pool.query("CHECKPOINT");
  assert.equal(Number((await pool.query(COUNT)).rows[0].stored), size);
  return contender;
}
