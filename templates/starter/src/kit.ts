// The server and the workbench both load this module.
import process from "node:process";
import { openKit } from "./open-kit.ts";

export const kit = await openKit(process.env.DATABASE_FILE || "data.db");

/** The callers that the workbench lets you act as. */
export const callers = {
  "Ada (manager)": { token: "ada" },
  "Sam (clerk)": { token: "sam" },
};
