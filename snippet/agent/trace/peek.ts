// Reads a copy of a fetch's answer beside the page, which may never read it itself.

import type { Clock } from "./clock";
import { apply, type Realm } from "./realm";

/** Takes each piece of a body's text, and says whether to read on. */
type Consumer = (text: string) => boolean;

/**
 * One window's peeks. A copy keeps the connection open for as long as it is read, so it must be let go when
 * the page cancels its own: after `reader.cancel()` on a Stop button, the server would otherwise go on generating.
 */
export class Peeks<Owner extends object> {
  private readonly stops = new WeakMap<Owner, () => void>();
  private readonly clone: Response["clone"];
  private readonly getReader: () => ReadableStreamDefaultReader<Uint8Array>;
  private readonly read: ReadableStreamDefaultReader<Uint8Array>["read"];

  /** This must come before `read` is wrapped. */
  constructor(
    private readonly realm: Realm,
    private readonly clock: Clock,
    /** Says whose each response is, and each stream, reader and iterator that is made from one. */
    private readonly owners: WeakMap<object, Owner>,
  ) {
    const { Response, ReadableStream, ReadableStreamDefaultReader } = realm.win;
    this.clone = Response.prototype.clone;
    this.getReader = ReadableStream.prototype.getReader as () => ReadableStreamDefaultReader<Uint8Array>;
    this.read = ReadableStreamDefaultReader.prototype.read;
    for (const method of ["getReader", "pipeThrough", "tee", "values", Symbol.asyncIterator])
      this.passOn(ReadableStream.prototype, method, (_, made) => [made].flat());
    // clone() gives both responses new streams.
    this.passOn(Response.prototype, "clone", (self, made) => [made, (made as Response).body, (self as Response).body]);
    const iterator = (new ReadableStream() as unknown as { values?(): object }).values?.();
    this.stopAt(ReadableStream.prototype, "cancel");
    this.stopAt(ReadableStreamDefaultReader.prototype, "cancel");
    this.stopAt(realm.prototypeOf("ReadableStreamBYOBReader"), "cancel");
    this.stopAt(iterator && Object.getPrototypeOf(iterator), "return");
  }

  private passOn(
    prototype: object,
    method: string | symbol,
    partsOf: (self: object, made: unknown) => unknown[],
  ): void {
    this.realm.wrap<object>(prototype, method, (original, self, args) => {
      const made = apply(original, self, args);
      const owner = this.owners.get(self);
      if (owner) for (const part of partsOf(self, made)) if (part) this.owners.set(part as object, owner);
      return made;
    });
  }

  private stopAt(prototype: object | undefined, method: string): void {
    this.realm.wrap<object>(prototype, method, (original, self, args) => {
      const owner = this.owners.get(self);
      if (owner) this.stop(owner);
      return apply(original, self, args);
    });
  }

  /** Waits a task, in which the copy gives up what has already arrived. */
  private stop(owner: Owner): void {
    const stop = this.stops.get(owner);
    if (stop) this.clock.hop(stop);
  }

  /** Resolves when the body ends, when `consume` has had enough, or when the page cancels its own. */
  async peek(response: Response, owner: Owner, consume: Consumer): Promise<void> {
    const copy = this.clone.call(response).body;
    if (!copy || !response.body) return;
    this.owners.set(response.body, owner);
    const reader = this.getReader.call(copy);
    const stop = (): void => void reader.cancel().catch(() => {});
    this.stops.set(owner, stop);
    const decoder = new this.realm.win.TextDecoder();
    for (;;) {
      const { done, value } = await this.read.call(reader);
      if (done) return;
      if (!consume(decoder.decode(value, { stream: true }))) return stop();
      // A pipe that is aborted cancels its source with no call that can be wrapped, and leaves it unlocked.
      if (response.bodyUsed && !response.body.locked) this.stop(owner);
    }
  }
}
