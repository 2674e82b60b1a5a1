import type { Step } from "./steps.ts";

/** Makes a failing run as short as it can. `fails` plays some steps, and says whether they fail in the same way. */
export async function shrink(steps: Step[], fails: (steps: Step[]) => Promise<boolean>): Promise<void> {
  async function accept(candidate: Step[]): Promise<boolean> {
    const isKept = await fails(candidate);
    if (isKept) steps = candidate;
    return isKept;
  }

  async function dropChunks(size: number): Promise<boolean> {
    const before = steps.length;
    // A step depends only on earlier ones, so the last are the likeliest to go.
    for (let end = steps.length; end > 0; end -= size) {
      await accept([...steps.slice(0, Math.max(end - size, 0)), ...steps.slice(end)]);
    }
    return steps.length < before;
  }

  async function simplify(): Promise<boolean> {
    for (const [index, step] of steps.entries()) {
      for (const simpler of simplerThan(step)) {
        if (await accept(steps.toSpliced(index, 1, ...simpler))) return true;
      }
    }
    return false;
  }

  for (let size = steps.length >> 1; size > 1; size >>= 1) await dropChunks(size);
  while (await dropChunks(1) || await simplify());
}

/** What may take a step's place: the step with no outage, with one part fewer, or with its parts one after another. */
function simplerThan(step: Step): Step[][] {
  const { calls, waitMs, outage } = step;
  const simpler = outage ? [[{ ...step, outage: undefined }]] : [];
  if (calls.length + Number(waitMs !== undefined) < 2) return simpler;
  const fewer: Step[] = calls.map((_, index) => ({ ...step, calls: calls.toSpliced(index, 1) }));
  const apart: Step[] = calls.map((call) => ({ ...step, calls: [call], waitMs: undefined }));
  if (waitMs !== undefined) {
    fewer.push({ ...step, waitMs: undefined });
    apart.push({ ...step, calls: [] });
  }
  return [...simpler, ...fewer.map((one) => [one]), apart];
}
