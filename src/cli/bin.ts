#!/usr/bin/env node
/**
 * The program `chat-kit <baseUrl> ...`: the command line of any kit that is served over HTTP.
 *
 * @module
 */

import process from "node:process";
import { runRemoteCli } from "./remote-cli.ts";

process.exitCode = await runRemoteCli(process.argv.slice(2), process.env.CHAT_KIT_TOKEN);
