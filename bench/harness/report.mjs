// A result is `{ title, skipped }` or `{ title, unit, samples, baseline?, targets?, version? }`, where `samples` has a
// list of numbers, one a round, for each contender. A target is `{ of, beside, atMost }` or
// `{ of, beside, atLeast }`, which limits the ratio of two contenders.
import { readFileSync } from "node:fs";
import os from "node:os";
import process from "node:process";
import { ratios, summary } from "./statistics.mjs";

/** A Markdown table, padded so that a terminal shows it well too. */
export function table(headings, lines) {
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...lines.map((cells) => cells[column].length))
  );
  return [headings, widths.map((width) => "-".repeat(width)), ...lines]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}

/** All that a run found, as Markdown. */
export function report(results, { rounds, quick }) {
  const figures = results.flatMap((result) => titled(result, figureLines(result)));
  return [
    quick && "A quick run: its figures mean nothing.",
    table(["Work", "Contender", "Median", "Ratio", "Targets"], figures),
    `Rounds: ${rounds}. Quartiles are in brackets. ${machine()} The run took ` +
    `${Math.round(process.uptime())} s.`,
    versions(results),
  ].filter(Boolean).join("\n\n");
}

function titled({ title }, lines) {
  return lines.map((cells, index) => [index ? "" : title, ...cells]);
}

function figureLines({ skipped, unit, samples, baseline, targets = [] }) {
  if (skipped) return [["", `skipped: ${skipped}`, "", ""]];
  return Object.entries(samples).map(([name, values]) => [
    name,
    figure(values, ` ${unit}`),
    !baseline ? "" : name === baseline ? "1x" : figure(ratios(samples, name, baseline), "x"),
    targets.filter(({ of }) => of === name).map((target) => verdict(samples, target)).join("; "),
  ]);
}

function verdict(samples, { of, beside, atMost, atLeast }) {
  const { median } = summary(ratios(samples, of, beside));
  const [limit, isMet] = atLeast ? [`at least ${atLeast}`, median >= atLeast] : [atMost, median <= atMost];
  return `${limit}x ${beside}: ${isMet ? "met" : "**missed**"} (${format(median)})`;
}

const { format } = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function figure(values, suffix) {
  const { median, spread } = summary(values);
  return `${format(median)}${suffix}${spread ? ` (${spread.map(format).join("-")})` : ""}`;
}

function machine() {
  const memory = Math.round(os.totalmem() / 2 ** 30);
  return `${os.cpus()[0].model.trim()}, ${os.availableParallelism()} cores, ${memory} GiB, ` +
    `${os.type()} ${os.machine()}, Node ${process.versions.node}.`;
}

function versions(results) {
  const manifest = (folder) =>
    JSON.parse(readFileSync(new URL(`../${folder}/package.json`, import.meta.url)));
  const names = ["@afford/chat-kit", ...Object.keys(manifest(".").dependencies)];
  const packages = names.map((name) => `\`${name}\` ${manifest(`node_modules/${name}`).version}`);
  const programs = new Set(results.flatMap(({ version }) => version ?? []));
  return `${[...packages, ...programs].join(", ")}.`;
}
