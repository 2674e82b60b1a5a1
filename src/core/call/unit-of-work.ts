import type { FollowUp } from "../pipeline/follow-up.ts";
import type { Target } from "./call.ts";
import type { Holds } from "./holds.ts";

/** One run of an outermost `execute`, with all its inner calls. A transaction that is tried again gets a new one. */
export class UnitOfWork {
  /** The name of the outermost capability. */
  readonly capability: string;
  /** What the outermost call holds, if it runs in a transaction. Only then may inner calls write. */
  readonly holds: Holds | undefined;
  /** Tracks each write in it. */
  readonly followUp: FollowUp | undefined;
  /** The names of the locks of the records that were created in it. Nobody else can see those yet. */
  readonly created: Set<string> = new Set();
  /** Records that an inner call changed without a lock, since an unfinished `create` may turn out to have made them. */
  readonly presumed: Map<string, Target> = new Map();
  /** The resources whose `create` is running, once for each. */
  readonly creating: string[] = [];
  /** The throw that fails the outermost call, even if it was caught. */
  failure: { error: unknown } | undefined;

  constructor(capability: string, holds?: Holds, followUp?: FollowUp) {
    this.followUp = followUp;
    this.capability = capability;
    this.holds = holds;
  }
}
