// As much of Node as the launcher uses. The full types would put Node's globals into the page's code too.

declare module "node:child_process" {
  interface Child {
    kill(signal: string): boolean;
    on(event: "error", listener: (error: Error) => void): void;
    on(event: "exit", listener: (status: number | null, signal: string | null) => void): void;
  }
  interface Options {
    stdio: ("inherit" | "pipe")[];
    env: Record<string, string | undefined>;
  }
  export function spawn(program: string, args: string[], options: Options): Child;
}

declare module "node:process" {
  const process: {
    arch: string;
    argv: string[];
    env: Record<string, string | undefined>;
    pid: number;
    platform: string;
    exit(status: number): never;
    kill(pid: number, signal: string): void;
    on(signal: string, listener: () => void): void;
    removeAllListeners(signal: string): void;
  };
  export default process;
}
