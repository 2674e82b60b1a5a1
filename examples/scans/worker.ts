import { lifecycle, type Scans } from "./scan.ts";

/** Takes every unfinished scan one step further. No caller can make these moves. */
export function work(scans: Scans): void {
  for (const scan of scans.values()) {
    if (lifecycle.can(scan.state, "running")) scan.state = "running";
    else if (lifecycle.can(scan.state, "done") && (scan.view.percent += 25) === 100) scan.state = "done";
  }
}
