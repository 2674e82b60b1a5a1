import type { Awaitable } from "../../base/awaitable.ts";
import { isObject } from "../../base/objects.ts";
import type { AuthInfo, Kit } from "../../contract/kit.ts";
import { checkOptionNames } from "../../schema/check-spelling.ts";
import type { SimulatedService } from "./services.ts";

/** A fresh product, for one run. */
export interface SimulatedProduct {
  /** A kit of this process. */
  kit: Omit<Kit, "call">;
  /** What must hold at the end of each run, by name. One fails by returning false, or by throwing. */
  invariants?: Record<string, () => unknown>;
  /** Frees what `open` has opened. */
  close?(): unknown;
}

/** The options of `simulate`. */
export interface SimulateOptions {
  /** The credentials of each caller. */
  callers: readonly AuthInfo[];
  /** Makes a fresh product. It is called for each run, and for each attempt to shrink a failure. */
  open(
    tools: { service<Payload = unknown>(name: string): SimulatedService<Payload> },
  ): Awaitable<SimulatedProduct>;
  /** Makes the input of a capability, by its name. `ids` lists the records that the run has seen. */
  inputs?: Record<string, (random: () => number, run: { ids(resource: string): string[] }) => object>;
  /** The seed of the first run. Each later run has the next number. The default is 1. */
  seed?: number;
  /** How many runs there are. The default is 100. */
  runs?: number;
  /** How many steps a run has. The default is 40. */
  steps?: number;
}

const OPTIONS = ["callers", "open", "inputs", "seed", "runs", "steps"];

/** Throws a TypeError if the options are wrong. */
export function checkOptions(options: SimulateOptions): void {
  const { callers, open, seed = 1, runs = 1, steps = 1 } = options;
  checkOptionNames("simulate", options, OPTIONS);
  const fault = !Array.isArray(callers) || !callers.length || !callers.every(isObject)
    ? '`callers` must list at least one caller, such as { token: "ada" }'
    : typeof open !== "function"
    ? "`open` must be a function that makes a fresh product"
    : (![seed, runs, steps].every(Number.isSafeInteger) || runs < 1 || steps < 1) &&
      "`seed`, `runs` and `steps` must be whole numbers, and the last two at least 1";
  if (fault) throw new TypeError(`Cannot simulate: ${fault}`);
}

/** Throws a TypeError if a product is not what `open` should return, or does not fit the options. */
export function checkProduct(product: SimulatedProduct, { inputs = {} }: SimulateOptions): void {
  if (typeof product?.kit?.get !== "function") {
    throw new TypeError("Cannot simulate: `open` must return { kit, invariants }");
  }
  // A misspelt name would leave the product unchecked.
  const field = Object.keys(product).find((name) => !["kit", "invariants", "close"].includes(name));
  const input = Object.keys(inputs).find((name) => !product.kit.get(name));
  const invariant = Object.entries(product.invariants ?? {}).find(([, holds]) => typeof holds !== "function");
  const fault =
    field && `\`open\` has returned \`${field}\`, and may return only kit, invariants and close` ||
    input && `\`inputs\` names "${input}", which no caller can call` ||
    invariant && `the invariant "${invariant[0]}" must be a function`;
  if (fault) throw new TypeError(`Cannot simulate: ${fault}`);
}
