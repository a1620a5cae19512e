// Asks again for the values that take time: those of fetch: probes, and of js: probes
// that give a promise. One round is in flight at a time.
import { Bookmark } from "./activity";
import type { Context } from "./context";
import type { Sampler } from "./sampler";

export class Refresher {
  private readonly asked: Bookmark;
  private state: "idle" | "asking" | "stopped" = "idle";

  constructor(
    private readonly step: Context,
    private readonly sampler: Sampler,
    /** Is called after each round has been sampled. */
    private readonly report: () => void,
  ) {
    this.asked = new Bookmark(step.activity);
  }

  /** The action's code has run since the slow values were asked for, so they may be from before its effect. */
  get behind(): boolean {
    return this.sampler.probes.slow && this.asked.behind;
  }

  refresh(): void {
    if (this.state === "idle") void this.ask();
  }

  stop(): void {
    this.state = "stopped";
  }

  private async ask(): Promise<void> {
    const { activity, scope } = this.step;
    const { runs } = activity;
    const label = this.asked.behind || scope.async ? "action" : "unknown";
    this.state = "asking";
    await this.sampler.probes.refresh();
    if (this.state !== "asking") return;
    this.state = "idle";
    this.asked.catchUp(runs);
    this.sampler.sample(label);
    if (this.asked.behind) this.refresh();
    this.report();
  }
}
