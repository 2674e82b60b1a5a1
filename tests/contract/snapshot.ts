import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { expect } from "#testing";
import { inRepo } from "../support/processes.ts";

/** Holds text to a file in this folder. With UPDATE_CONTRACT=1 it rewrites the file. */
export function expectSnapshot(name: string, text: string) {
  const path = inRepo(`tests/contract/${name}`);
  if (process.env.UPDATE_CONTRACT === "1") writeFileSync(path, text);
  expect(text).toBe(readFileSync(path, "utf8"));
}
