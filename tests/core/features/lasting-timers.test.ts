import { describe } from "#testing";
import { renameCases, version02Cases } from "../../support/deploy-cases.ts";
import { failureCases } from "../../support/failure-cases.ts";
import { memorySites } from "../../support/sites.ts";
import { manyEditsCases, timerCases } from "../../support/timer-cases.ts";
import { timerProperty } from "../../support/timer-property.ts";
import { workerCases } from "../../support/worker-cases.ts";

for (const transaction of ["none", "apart"] as const) {
  const kind = memorySites(transaction);
  describe(`timers in memory (transaction: ${transaction})`, () => {
    workerCases(kind);
    timerProperty(kind, { seeds: 10 });
    if (transaction === "apart") return;
    timerCases(kind);
    manyEditsCases(kind);
    failureCases(kind);
    renameCases(kind);
    version02Cases(kind);
  });
}
