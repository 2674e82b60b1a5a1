import { fileURLToPath } from "node:url";
import { z } from "zod";
import { TENANTS } from "./tenants.ts";

/** The OpenID provider that people sign in with. */
export interface Upstream {
  issuer: string;
  clientId: string;
  clientSecret: string;
  /** What makes the provider ask who is signing in, even if it remembers someone. */
  prompt: "login" | "select_account";
}

export interface Settings {
  /** Where browsers and clients reach the server. Instances that share a file have the same one. */
  origin: string;
  file: string;
  secret?: string;
  /** The local account's first password. */
  password?: string;
  upstream?: Upstream;
  /** The email addresses of the upstream accounts that may use each tenant. */
  members: Partial<Record<string, string[]>>;
}

type Environment = Record<string, string | undefined>;

/** Reads the settings from environment variables. `address` is where this instance listens. */
export function settingsFrom(env: Environment, address: string): Settings {
  return {
    origin: new URL(env.PUBLIC_URL || address).origin,
    file: env.SIGN_IN_DB || fileURLToPath(new URL("sign-in.db", import.meta.url)),
    secret: env.SIGN_IN_SECRET || undefined,
    password: env.SIGN_IN_PASSWORD || undefined,
    upstream: upstreamFrom(env),
    members: membersFrom(env),
  };
}

function membersFrom(env: Environment): Settings["members"] {
  try {
    return z.partialRecord(z.enum(TENANTS), z.array(z.email())).parse(
      JSON.parse(env.SIGN_IN_MEMBERS || "{}"),
    );
  } catch (cause) {
    throw new Error('Cannot read SIGN_IN_MEMBERS: expected JSON such as {"acme":["ada@example.com"]}', {
      cause,
    });
  }
}

function upstreamFrom(env: Environment): Upstream | undefined {
  const { UPSTREAM_ISSUER: issuer, UPSTREAM_CLIENT_ID: clientId, UPSTREAM_CLIENT_SECRET: clientSecret } = env;
  const prompt = z.enum(["login", "select_account"]).parse(env.UPSTREAM_PROMPT || "login");
  if (issuer && clientId && clientSecret) return { issuer, clientId, clientSecret, prompt };
  if (!issuer && !clientId && !clientSecret) return undefined;
  throw new Error(
    "Cannot use the upstream provider: set all of UPSTREAM_ISSUER, UPSTREAM_CLIENT_ID and UPSTREAM_CLIENT_SECRET",
  );
}
