import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { enter, warmUp } from "./contenders.mjs";
import { table } from "./report.mjs";

/** Writes a CPU profile of one warm contender, and prints where its time went. */
export async function profile(start, contenders, drive, settings) {
  const contender = contenders.find(({ name }) => name === settings.profile);
  if (!contender) {
    throw new Error(`"${settings.profile}" is not one of ${contenders.map(({ name }) => name).join(", ")}`);
  }
  const running = await enter(start, contender, drive);
  await warmUp([running], settings);
  await running.ask("startProfile");
  const calls = await running.run({ ms: settings.profileMs });
  const recorded = await running.ask("stopProfile");

  const folder = fileURLToPath(new URL("../profiles/", import.meta.url));
  const file = `${folder}${settings.row}.${contender.name}.cpuprofile`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, JSON.stringify(recorded));
  console.log(`${calls} calls: ${file}\n`);
  console.log(`${busiest(recorded, "Package", packageOf, 10)}\n`);
  console.log(`${busiest(recorded, "Function", functionOf, 25)}\n`);
  return [];
}

function packageOf({ url, functionName }) {
  if (!url) return functionName.startsWith("(") ? functionName : "(native)";
  return url.startsWith("node:") ? "node" : /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? "bench";
}

function functionOf({ url, functionName, lineNumber }) {
  const place = url &&
    `${url.replace(/.*\/(node_modules|bench)\//, "")}:${lineNumber + 1}`;
  return `${functionName || "(anonymous)"} ${place}`.trim();
}

/** A table of the groups with the most self time, as shares of the time that was not idle. */
function busiest({ nodes }, heading, groupOf, count) {
  const busy = nodes.filter(({ callFrame }) => callFrame.functionName !== "(idle)");
  const hitsOf = (group) => group.reduce((sum, { hitCount }) => sum + hitCount, 0);
  const total = hitsOf(busy);
  const shares = [...Map.groupBy(busy, ({ callFrame }) => groupOf(callFrame))]
    .map(([name, group]) => [100 * hitsOf(group) / total, name])
    .sort(([a], [b]) => b - a)
    .slice(0, count);
  return table(["Self", heading], shares.map(([share, name]) => [`${share.toFixed(1)}%`, name]));
}
