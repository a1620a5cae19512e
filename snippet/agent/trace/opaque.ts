// Notes the uses of what the agent cannot read: canvases, other
// origins' frames, and parts of the browser such as the clipboard.
import type { Causes, Scope } from "./cause";
import { apply, type Callable, type Realm } from "./realm";

export type Opaque = "frame" | "canvas" | "closed_root" | "browser";

const GL_DRAWING = "clear drawArrays drawElements";
/** The methods whose effect leaves no trace in the DOM, by their owner. */
const METHODS: [Opaque, string, string][] = [
  ["canvas", "CanvasRenderingContext2D", "clearRect fillRect strokeRect fill stroke fillText drawImage putImageData"],
  ["canvas", "WebGLRenderingContext", GL_DRAWING],
  ["canvas", "WebGL2RenderingContext", GL_DRAWING],
  ["canvas", "GPUCanvasContext", "getCurrentTexture"],
  ["browser", "Clipboard", "write writeText"],
  ["browser", "HTMLMediaElement", "play pause"],
  ["browser", "AudioScheduledSourceNode", "start"],
  ["browser", "SpeechSynthesis", "speak"],
  ["browser", "Navigator", "share"],
  ["browser", "Element", "requestFullscreen"],
];

/** What has been used during each step, and whether by its action. */
const uses = new WeakMap<Scope, Map<Opaque, boolean>>();
/** The frame callbacks that each step's action asked for in a hidden tab, and that have not run. */
const heldFrames = new WeakMap<Scope, Set<unknown>>();

export const usesIn = (scope: Scope): Iterable<[Opaque, boolean]> => uses.get(scope) ?? [];

export const holdsFrames = (scope: Scope): boolean => !!heldFrames.get(scope)?.size;

export function trackOpaque(realm: Realm, causes: Causes): void {
  const note = (what: Opaque): void => {
    const { scope, listener } = causes;
    if (!listener || uses.get(scope)?.get(what)) return;
    uses.set(scope, (uses.get(scope) ?? new Map<Opaque, boolean>()).set(what, causes.isOurs(causes.current())));
  };
  const noting =
    (what: Opaque) =>
    (original: Callable, self: unknown, args: unknown[]): unknown => {
      note(what);
      return apply(original, self, args);
    };
  for (const [what, owner, methods] of METHODS)
    for (const method of methods.split(" ")) realm.wrap(realm.prototypeOf(owner), method, noting(what));
  realm.wrap(realm.win, "print", noting("browser"));

  // Another origin's postMessage cannot be wrapped, but a page gets to it by `frame.contentWindow.postMessage(…)`.
  realm.wrapGetter<HTMLIFrameElement>(realm.prototypeOf("HTMLIFrameElement"), "contentWindow", (frame) => {
    if (!frame.contentDocument) note("frame");
  });

  trackHeldFrames(realm, causes);
}

/** A hidden tab draws no frames, so `requestAnimationFrame(save)` saves only once a person shows it. */
function trackHeldFrames(realm: Realm, causes: Causes): void {
  realm.wrap(realm.win, "requestAnimationFrame", (original, self, args) => {
    const { scope, listener } = causes;
    const callback = args[0];
    const hidden = listener && !scope.loading && realm.win.document.hidden;
    if (!hidden || typeof callback !== "function" || !causes.isOurs(causes.current()))
      return apply(original, self, args);
    const held = heldFrames.get(scope) ?? new Set<unknown>();
    const id = apply(original, self, [
      (time: number): void => {
        held.delete(id);
        apply(callback as Callable, undefined, [time]);
      },
    ]);
    heldFrames.set(scope, held.add(id));
    return id;
  });
  realm.wrap(realm.win, "cancelAnimationFrame", (original, self, args) => {
    heldFrames.get(causes.scope)?.delete(args[0]);
    return apply(original, self, args);
  });
}
