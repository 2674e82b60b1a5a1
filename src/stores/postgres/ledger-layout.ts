// The ledger's tables, and the two functions through which a write's transaction uses it. PostgreSQL plans a function's
// statements once for each connection, and planning is most of their cost.
import { LEDGER } from "../format.ts";
import type { Layout } from "./tables.ts";

/**
 * The expiry of a lock that is free. Its row stays: above READ COMMITTED a transaction's snapshot may be older than its
 * lock, and only a newer row tells it that another write came in between. The time is rounded, since a row is cheaper
 * to update if its indexed columns stay the same.
 */
export const FREE = "date_trunc('minute', now() - interval '1 second')";

/** Whoever writes an entry's row in order to take it holds this too, so nobody waits for a row that is not committed. */
export function isUncontested(table: string, name: string): string {
  return `pg_try_advisory_xact_lock(hashtextextended(${name}, ${literal(table)}::regclass::oid::bigint))`;
}

/** Text as a literal. An E string reads the same whatever `standard_conforming_strings` is. */
export function literal(text: string): string {
  return `E'${text.replace(/['\\]/g, "$&$&")}'`;
}

// Rows are found by upserts, which don't read the table. Under SERIALIZABLE a read would make every two transactions
// conflict, whatever their records. So there the counters are read by an upsert that is then undone.
// It returns "#" and the counters if it took every entry, "=" and the key's answer, or the name of a held entry.
const acquire = (table: string, counters: string): string => `
  DECLARE lock_name text; counter_name text; counted bigint; found_values text := '#';
  BEGIN
    PERFORM set_config('idle_in_transaction_session_timeout', lease_ms, true);
    IF key_name IS NOT NULL THEN
      IF NOT ${isUncontested(table, "key_name")} THEN RETURN key_name; END IF;
      INSERT INTO ${table} AS entry (name, answer, expires_at)
      VALUES (key_name, key_answer, now() + ttl_ms * interval '1 millisecond')
      ON CONFLICT (name) DO UPDATE SET holder = NULL, answer = excluded.answer, expires_at = excluded.expires_at
      WHERE entry.expires_at < clock_timestamp();
      IF NOT FOUND THEN RETURN coalesce('=' || (SELECT answer FROM ${table} WHERE name = key_name), key_name); END IF;
    END IF;
    FOREACH lock_name IN ARRAY lock_names LOOP
      IF NOT ${isUncontested(table, "lock_name")} THEN RETURN lock_name; END IF;
      INSERT INTO ${table} AS entry (name, expires_at) VALUES (lock_name, ${FREE})
      ON CONFLICT (name) DO UPDATE SET holder = NULL, expires_at = excluded.expires_at
      WHERE entry.expires_at < clock_timestamp();
      IF NOT FOUND THEN RETURN lock_name; END IF;
    END LOOP;
    IF current_setting('transaction_isolation') <> 'serializable' THEN
      FOREACH counter_name IN ARRAY counter_names LOOP
        SELECT value INTO counted FROM ${counters} WHERE name = counter_name;
        found_values := found_values || coalesce(counted, 0) || ',';
      END LOOP;
      RETURN found_values;
    END IF;
    BEGIN
      FOREACH counter_name IN ARRAY counter_names LOOP
        INSERT INTO ${counters} AS counter VALUES (counter_name, 0)
        ON CONFLICT (name) DO UPDATE SET value = counter.value RETURNING value INTO counted;
        found_values := found_values || counted || ',';
      END LOOP;
      RAISE SQLSTATE 'CK000';
    EXCEPTION WHEN SQLSTATE 'CK000' THEN RETURN found_values;
    END;
  END`;

const finish = (table: string, counters: string): string => `
  BEGIN
    IF key_name IS NOT NULL THEN
      INSERT INTO ${table} (name, answer, expires_at)
      VALUES (key_name, key_answer, clock_timestamp() + ttl_ms * interval '1 millisecond')
      ON CONFLICT (name) DO UPDATE SET answer = excluded.answer, expires_at = excluded.expires_at;
    END IF;
    IF counter_names <> '{}' THEN
      INSERT INTO ${counters} AS counter SELECT * FROM unnest(counter_names, counter_values) ORDER BY 1
      ON CONFLICT (name) DO UPDATE SET value = greatest(counter.value, excluded.value);
    END IF;
  END`;

/** The ledger in PostgreSQL. */
export const LEDGER_LAYOUT: Layout = {
  store: LEDGER,
  table: "chat_kit_ledger",
  functions: ["chat_kit_acquire", "chat_kit_finish"],
  grants: (prefix) =>
    `SELECT, INSERT, UPDATE on ${prefix}chat_kit_counters, and EXECUTE on ${prefix}chat_kit_acquire and ${prefix}chat_kit_finish`,
  create: (table, prefix) => `
    CREATE TABLE IF NOT EXISTS ${table} (
      name text COLLATE "C" PRIMARY KEY,
      holder text,
      expires_at timestamptz NOT NULL,
      answer text
    );
    CREATE INDEX IF NOT EXISTS chat_kit_ledger_expiry ON ${table} (expires_at);
    CREATE TABLE IF NOT EXISTS ${prefix}chat_kit_counters (name text COLLATE "C" PRIMARY KEY, value bigint NOT NULL);
    CREATE OR REPLACE FUNCTION ${prefix}chat_kit_acquire(
      key_name text, key_answer text, ttl_ms float8, lock_names text[], counter_names text[], lease_ms text
    ) RETURNS text LANGUAGE plpgsql AS ${literal(acquire(table, `${prefix}chat_kit_counters`))};
    CREATE OR REPLACE FUNCTION ${prefix}chat_kit_finish(
      key_name text, key_answer text, ttl_ms float8, counter_names text[], counter_values bigint[]
    ) RETURNS void LANGUAGE plpgsql AS ${literal(finish(table, `${prefix}chat_kit_counters`))}`,
};
