import { claudeCode } from "./claude-code.ts";
import { codex, codexInFullAccess } from "./codex.ts";
import { geminiCli } from "./gemini-cli.ts";
import { opencode } from "./opencode.ts";

export const CLIENTS = { "Codex": codex, "Claude Code": claudeCode, "Gemini CLI": geminiCli, opencode };

export const DRIVERS = { ...CLIENTS, "Codex in full access": codexInFullAccess };
