import { fileURLToPath } from "node:url";

/** The OpenID provider that people sign in with. */
export interface Upstream {
  issuer: string;
  clientId: string;
  clientSecret: string;
}

export interface Settings {
  /** Where browsers and clients reach the server. Instances that share a file have the same one. */
  origin: string;
  file: string;
  secret?: string;
  /** The local account's first password. */
  password?: string;
  upstream?: Upstream;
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
  };
}

function upstreamFrom(env: Environment): Upstream | undefined {
  const { UPSTREAM_ISSUER: issuer, UPSTREAM_CLIENT_ID: clientId, UPSTREAM_CLIENT_SECRET: clientSecret } = env;
  if (issuer && clientId && clientSecret) return { issuer, clientId, clientSecret };
  if (!issuer && !clientId && !clientSecret) return undefined;
  throw new Error(
    "Cannot use the upstream provider: set all of UPSTREAM_ISSUER, UPSTREAM_CLIENT_ID and UPSTREAM_CLIENT_SECRET",
  );
}
