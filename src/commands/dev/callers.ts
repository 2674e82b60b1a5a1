import type { AuthInfo } from "../../contract/kit.ts";
import { NO_TOKEN } from "../../contract/served-auth.ts";
import type { CallerChoice } from "./wire.ts";

/** The module's callers, and the one that the page has chosen. Their credentials never go to the page. */
export class Callers {
  /** The caller that an MCP client acts as, unless it sends a token. */
  chosen: CallerChoice;
  readonly #known: Map<string, AuthInfo>;

  constructor(known: Map<string, AuthInfo>) {
    this.#known = known;
    this.chosen = { label: [...known.keys()][0] };
  }

  /**
   * Returns the credentials for a choice. A known caller's token gives all of that caller's credentials, such
   * as scopes.
   */
  authOf({ label, token }: CallerChoice): AuthInfo | undefined {
    if (label !== undefined) return this.#known.get(label);
    return token ? [...this.#known.values()].find((auth) => auth.token === token) ?? { token } : undefined;
  }

  /** Returns the caller's name for the list of calls. */
  nameOf(auth: AuthInfo | undefined): string {
    if (!auth || auth.token === NO_TOKEN) return "nobody";
    return [...this.#known].find(([, known]) => known === auth)?.[0] ?? "a token";
  }
}
