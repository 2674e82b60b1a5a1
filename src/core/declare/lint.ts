// The lint rules that need a declaration. Those that need only the manifest are in contract/lint.ts.
import { type LintFinding, missingArgument, type Report } from "../../contract/lint.ts";
import { summarize } from "../../schema/issues.ts";
import { type Lifecycle, reachable } from "./lifecycle.ts";
import type { Operation } from "./operation.ts";

/** The findings about one capability. Those of `get` include the findings about its resource. */
export function lintDeclaration(operation: Operation): LintFinding[] {
  const findings: LintFinding[] = [];
  const on = (subject: string): Report => (rule, message) => findings.push({ rule, subject, message });
  const { info, kind, type } = operation;
  lintEdit(operation, on(info.name));
  lintExamples(operation, on(info.name));
  if (type && kind.name === "get") {
    lintLifecycle(type.lifecycle, on(type.name));
    for (const { operation } of type.timed) lintDue(operation, on(operation.info.name));
  }
  return findings;
}

/** A transition that keeps its state, and whose several inputs are all fields of the view, is an edit. */
function lintEdit({ info, declared, input, view }: Operation, report: Report): void {
  if (info.kind !== "transition" || info.to || info.prefill || declared.prefill === false) return;
  const fields = Object.keys(input.json.properties ?? {});
  if (fields.length < 2 || !fields.every((field) => view.schema.properties?.[field])) return;
  report(
    "missing-prefill",
    "it looks like an edit, and its form would open blank; set `prefill` to true, or to false",
  );
}

function lintExamples({ info, input, own }: Operation, report: Report): void {
  for (const [index, example] of info.examples?.entries() ?? []) {
    const refuse = (cause: string): void =>
      report("invalid-example", `example ${index + 1} fails (${cause}); fix it`);
    try {
      const fields = Object.fromEntries(Object.entries(example).filter(([name]) => !own.includes(name)));
      const parsed = input.parse(fields, {
        repairs: info.repair !== false,
        writes: !info.read_only,
        absent: [],
      });
      // Lint is synchronous, so an async schema's verdict comes too late.
      if (parsed instanceof Promise) parsed.catch(() => {});
      else if (parsed.issues && !missingArgument(info, example)) refuse(summarize(parsed.issues));
    } catch {
      refuse("its schema throws");
    }
  }
}

function lintLifecycle(lifecycle: Lifecycle, report: Report): void {
  const { states, initial } = lifecycle.definition;
  const reached = reachable(lifecycle, [initial]);
  for (const state of states) {
    if (!reached.has(state)) {
      report(
        "unreachable-state",
        `no moves lead from "${initial}" to "${state}"; declare one, in a lifecycle if a worker makes it`,
      );
    } else if (!lifecycle.isTerminal(state) && lifecycle.next(state).every((next) => next === state)) {
      report(
        "dead-end-state",
        `no move leaves "${state}"; declare one, or list the state in a lifecycle's \`terminal\``,
      );
    }
  }
}

function lintDue({ declared }: Operation, report: Report): void {
  if (!/Date\.now\(\)\s*\+|\+\s*Date\.now\(\)/.test(String(declared.due))) return;
  report(
    "drifting-due",
    "`due` adds to the current time, so that time never comes; store the deadline in the record, and return it",
  );
}
