import { withoutProfile } from "../harness/compare.mjs";
import { overHttp, overStdio, withinProcess } from "../harness/drivers.mjs";
import { enter } from "../harness/contenders.mjs";
import { withProcesses } from "../harness/processes.mjs";
import { interleaveMeasures } from "../harness/rounds.mjs";
import { opening, toolsCall, toolsList } from "../work/requests.mjs";

const options = { tools: 1000 };
const MB = 1e6;

function startOnce(contender) {
  return withProcesses(async (start) => {
    const began = performance.now();
    const { ask } = await enter(
      start,
      contender,
      overStdio([...opening("legacy"), toolsList("legacy", options.tools)]),
    );
    return { ms: performance.now() - began, heap: await ask("heapBytes") / MB };
  });
}

export const startUp = withoutProfile(async ({ rounds }) => {
  const contenders = [{ name: "sdk", from: "sdk#stdio", options }, {
    name: "kit",
    from: "kit-mcp#stdio",
    options,
  }];
  const { ms, heap } = await interleaveMeasures(contenders, rounds, startOnce);
  return [
    { title: "Start to first `tools/list`, 1,000 tools", unit: "ms", samples: ms, baseline: "sdk" },
    { title: "Heap at that point", unit: "MB", samples: heap, baseline: "sdk" },
  ];
});

/** Measures from after a first stretch of calls, in which code is compiled and caches fill. */
function growth({ what, from, drive, first, calls }, { heapShare }) {
  return withProcesses(async (start) => {
    const { ask, run } = await enter(start, { from, options }, drive);
    await run({ calls: first * heapShare });
    const before = await ask("heapBytes");
    const made = await run({ calls: calls * heapShare });
    return {
      title: `Heap growth, ${made.toLocaleString("en")} ${what}`,
      unit: "MB",
      samples: { kit: [(await ask("heapBytes") - before) / MB] },
    };
  });
}

const overMcp = (era) => ({
  what: `over HTTP, ${era}`,
  from: "kit-mcp#http",
  drive: overHttp(toolsCall(era)),
  first: 10_000,
  calls: 20_000,
});

const STRETCHES = [
  { what: "of `kit.call`", from: "kit-api#mixed", drive: withinProcess, first: 250_000, calls: 1_000_000 },
  overMcp("legacy"),
  overMcp("modern"),
];

// Nothing here is timed, so they can run side by side.
export const heap = withoutProfile((settings) =>
  Promise.all(STRETCHES.map((each) => growth(each, settings)))
);
