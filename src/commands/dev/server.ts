import { once } from "node:events";
import { createServer } from "node:http";
import process from "node:process";
import { sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import { toChatKitError } from "../../contract/error.ts";
import { NodeIncoming, send } from "../../surfaces/hosting/node.ts";
import { jsonReply } from "../../surfaces/hosting/exchange.ts";
import { statusOf } from "../../surfaces/hosting/status.ts";
import { openBench } from "./bench.ts";
import { errorText } from "./error-text.ts";
import { Journal } from "./journal.ts";
import { InvalidModuleError, loadModule } from "./kit-module.ts";
import { LOOPBACK } from "./port.ts";
import { route, type Run } from "./routes.ts";

/** Serves the workbench for one run of a module. The watcher ends it. */
export async function serve(module: string, port: number): Promise<void> {
  const journal = new Journal();
  // The kit's own frames can fill the default limit of ten, and leave none for the author's file.
  Error.stackTraceLimit = 50;
  // A promise that the author forgot to await would otherwise take the page down with it.
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    process.on(event, (thrown: unknown) => {
      console.error(sanitizeLines(`Uncaught: ${errorText(thrown)}`));
      journal.report(thrown);
    });
  }

  const server = createServer().listen(port, LOOPBACK);
  const run = once(server, "listening").then(() => load(module, journal));
  server.on("request", async (request, response) => {
    const reply = await route(new NodeIncoming(request, response), run, journal).catch((thrown) => {
      const error = toChatKitError(thrown);
      return jsonReply(statusOf(error), error);
    });
    await send(reply, request, response).catch((thrown) => {
      response.destroy();
      journal.report(thrown);
    });
  });
  await run;
}

async function load(module: string, journal: Journal): Promise<Run> {
  try {
    const bench = await openBench(await loadModule(module), journal);
    console.error(sanitizeLines(`Loaded ${module}`));
    return { loaded: { module, overview: bench.overview }, bench };
  } catch (thrown) {
    const loadError = thrown instanceof InvalidModuleError ? thrown.message : errorText(thrown);
    console.error(sanitizeLines(`${loadError}\nThe workbench loads ${module} again when you save.`));
    return { loaded: { module, loadError } };
  }
}
