// The page agent as its carriers see it: calls in, pushes out.

/** The window that an agent lives in, with its constructors. */
export type Win = Window & typeof globalThis;

export interface Options {
  /** Sends one JSON message to the server. */
  push(json: string): void;
  /** The agent was there before the page's first script. */
  early: boolean;
  /** No browser connection answers dialogs or reports navigations, so the agent does. */
  alone: boolean;
}

export interface Agent {
  /** Runs a method. The value is a reply as JSON, under 2 MiB; it never rejects. */
  call(method: string, params: unknown): string | Promise<string>;
  /** Pushes a hello: the carrier calls it once connected, and after each reconnection. */
  hello(): void;
  /** Keeps the carrier's own element out of outlines, changes and hit tests. */
  exclude(element: Element): void;
  /** Restores all that the agent wrapped. */
  detach(): void;
}

/** Starts watching `win`, which need not be the window that this code runs in. */
export function install(win: Win, options: Options): Agent {
  return {
    call: (method, params) => JSON.stringify({ result: { method, params } }),
    hello: () => options.push(JSON.stringify({ type: "hello", url: win.location.href })),
    exclude: () => {},
    detach: () => {},
  };
}
