// A step's probes, read again whenever the page may have changed.

import { passwordsIn } from "../dom/secrets";
import type { Win } from "../dom/tree";
import { clip } from "../dom/tree";
import { type Page, validate } from "../find/target";
import type { Causes } from "../trace/cause";
import type { Probe, Reading } from "../wire.gen";
import { bounded, isReading, locate, readProbe } from "./read";
import { compile, fetchBody, type Script, sameOrigin, spell } from "./script";

/**
 * How often a script may still run once its step is overdue. The end of a pending request should be
 * read as it happens, while it can be traced to the action, but a page that never rests must not
 * keep a fetch: probe going for the ten minutes that a step can stay parked. A script that
 * answers at once asks no server, and runs after every change, a ticker's too, so it needs more.
 */
const MAX_OVERDUE_RUNS = { slow: 10, quick: 200 };

/** The source of a js: or fetch: probe, whose value may come later. */
interface Source {
  run: Script;
  slow: boolean;
  reading: Reading;
  overdueRuns: number;
}

/** The code behind a js: or fetch: probe, or null for any other. It fails for bad input. */
export function scriptOf(win: Win, page: Page, probe: Probe): Script | null {
  validate(page, probe.of);
  if (probe.read === "js") return compile(win, probe.arg ?? "");
  if (probe.read !== "fetch") return null;
  const url = sameOrigin(win, probe.arg ?? "");
  return () => fetchBody(win, url);
}

export class Probes {
  /** The step's deadline has passed, and nobody awaits these readings. A resumed step gets new probes. */
  overdue = false;
  private readonly sources: (Source | null)[];

  /** A null probe is another frame's to read. */
  constructor(
    win: Win,
    private readonly page: Page,
    private readonly causes: Causes,
    private readonly probes: (Probe | null)[],
  ) {
    this.sources = probes.map((probe) => {
      const run = probe && scriptOf(win, page, probe);
      return run && { run, slow: probe.read === "fetch", reading: { problem: "no answer yet" }, overdueRuns: 0 };
    });
  }

  /** Whether some value comes only through `refresh`. */
  get slow(): boolean {
    return this.sources.some((source) => source?.slow);
  }

  /** Runs each script once, which is the only way to learn that its value is a promise. */
  prime(): void {
    for (const [index, source] of this.sources.entries()) {
      if (source && !source.slow) void this.evaluate(this.probes[index] as Probe, source);
    }
  }

  /** Without `scripts`, js: probes give their last values. */
  read(subject: Element | null, scripts = true): Reading[] {
    return this.probes.map((probe, index) => {
      const source = this.sources[index];
      if (!probe) return {};
      if (!source) return readProbe(this.page, probe, subject);
      if (scripts && !source.slow) void this.evaluate(probe, source);
      return source.reading;
    });
  }

  /** Asks again for the values that take time. */
  async refresh(): Promise<void> {
    await Promise.all(
      this.sources.map((source, index) => source?.slow && this.evaluate(this.probes[index] as Probe, source)),
    );
  }

  /** Finishes without yielding unless the value is a promise. */
  private async evaluate(probe: Probe, source: Source): Promise<void> {
    if (this.overdue && ++source.overdueRuns > MAX_OVERDUE_RUNS[source.slow ? "slow" : "quick"]) return;
    const found = probe.of ? locate(this.page, probe, null) : null;
    if (found && (isReading(found) || !found.all.length)) {
      source.reading = isReading(found) ? found : { missing: true };
      return;
    }
    try {
      let value = this.causes.aside(() => source.run(found?.seen[0] ?? found?.all[0]));
      if (typeof (value as Promise<unknown> | null)?.then === "function") {
        source.slow = true;
        value = await value;
      }
      const text = spell(value);
      source.reading = bounded(
        text,
        passwordsIn(this.page.document).some((password) => text.includes(password)),
      );
    } catch (error) {
      source.reading = { problem: clip(String(error), 200) };
    }
  }
}
