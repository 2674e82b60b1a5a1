import { fieldsOf } from "../../base/objects.ts";
import { EndedEarlyError } from "../../core/storage/transaction.ts";
import type { PostgresConnection } from "./connection.ts";

type Reply = ReturnType<PostgresConnection["query"]>;

/**
 * One transaction on one client. BEGIN is sent with the first query. The client is lent out only through proxies,
 * which refuse every query after the transaction's end, since that query would be committed at once, or would run
 * inside another write's transaction.
 */
export class ClientTransaction<Client extends PostgresConnection> {
  readonly #client: Client;
  readonly #begin: string;
  /** Settles when PostgreSQL has replied to BEGIN. */
  #beginning: Promise<unknown> | undefined;
  #state: "new" | "open" | "ended" = "new";

  constructor(client: Client, begin: string) {
    this.#client = client;
    this.#begin = begin;
  }

  /** Whether a statement from outside the kit has committed or rolled back the transaction. */
  get hasEndedEarly(): boolean {
    return this.#state === "open" && this.#client.getTransactionStatus?.() === "I";
  }

  /**
   * Lends the client. With `savesTrip`, a first statement that has no parameters goes out in one piece with BEGIN.
   * That is only for the kit's own statements, since PostgreSQL skips BEGIN too if the statement does not parse.
   */
  lend(savesTrip: boolean): Client {
    const own: Record<PropertyKey, unknown> = {
      query: (...args: unknown[]) => this.#query(args, savesTrip),
      getTransactionStatus: () => this.#state === "new" ? "T" : this.#client.getTransactionStatus?.() ?? null,
    };
    return new Proxy(this.#client, {
      get: (client, name) => Object.hasOwn(own, name) ? own[name] : Reflect.get(client, name),
    });
  }

  /** Sends COMMIT or ROLLBACK, unless nothing has begun. */
  end(command: "COMMIT" | "ROLLBACK"): Reply | undefined {
    this.#state = "ended";
    return this.#beginning && this.#client.query(command);
  }

  #query(args: unknown[], savesTrip: boolean): unknown {
    const [first, values] = args;
    const send = (): unknown => {
      this.#checkOpen();
      return Reflect.apply(this.#client.query, this.#client, args);
    };
    if (this.#state === "new" && !this.#beginning) {
      // Several statements give a list of results.
      if (savesTrip && typeof first === "string" && !values) {
        return this.#start(`${this.#begin}; ${first}`).then((results) => {
          const own = [results].flat().slice(1);
          return own.length === 1 ? own[0] : own;
        });
      }
      this.#start(this.#begin);
    }
    // A cursor or a query with a callback returns no promise, so it waits for BEGIN in the client's own queue.
    const { submit, callback = args.at(-1) } = fieldsOf(first);
    return submit || typeof callback === "function" ? send() : Promise.resolve(this.#beginning).then(send);
  }

  #start(text: string): Reply {
    const reply = this.#client.query(text);
    this.#beginning = reply.then(() => {
      if (this.#state === "new") this.#state = "open";
    });
    this.#beginning.catch(() => {});
    return reply;
  }

  #checkOpen(): void {
    if (this.hasEndedEarly) throw new EndedEarlyError();
    if (this.#state !== "ended") return;
    throw new Error(
      "Cannot send the query: its transaction has ended; wait for every query before you return or throw",
    );
  }
}
