import process from "node:process";
import { anthropic } from "@ai-sdk/anthropic";
import type { LanguageModel } from "ai";
import { scriptedModel } from "./scripted-model.ts";

/** Claude if there is a key for it, and otherwise the script. The page shows the label. */
export function chooseModel(): { model: LanguageModel; label: string } {
  const { ANTHROPIC_API_KEY, CHAT_MODEL = "claude-sonnet-5" } = process.env;
  if (ANTHROPIC_API_KEY) return { model: anthropic(CHAT_MODEL), label: `The model is ${CHAT_MODEL}.` };
  return {
    model: scriptedModel(),
    label: "The model is a script that knows a few phrases, not an AI. Set ANTHROPIC_API_KEY for a real one.",
  };
}
