// Finds the running tabproof processes, and keeps a socket to each.
import { shakeHands, UnusableServer } from "./handshake";
import type { Server } from "./messages";

const path = "/api/ws/extension";
const retryMs = 3_000;
const probeMs = 5_000;

/** A server that has proved the pairing. */
export interface Link extends Server {
  send(message: object): void;
}

/** A CDP command. */
export interface Command {
  id: number;
  sessionId?: string;
  method: string;
  params?: Record<string, unknown>;
}

export interface Listener {
  connected(link: Link): void;
  command(link: Link, command: Command): void;
  disconnected(link: Link): void;
}

/** The file that tabproof keeps up to date in our folder, so that we scan no ports. */
interface Pairing {
  secret: string;
  /** The configured port, which still holds if the folder was moved. */
  port?: number;
  running: number[];
}

export class Servers {
  readonly links = new Map<number, Link>();
  readonly problems = new Map<number, string>();
  /** When each port may be tried again; Infinity while it is being tried or is connected. */
  private readonly notBefore = new Map<number, number>();
  private pairingText = "";
  private running: number[] = [];

  constructor(private readonly listener: Listener) {}

  isRunning(port: number): boolean {
    return this.running.includes(port);
  }

  /** Connects to each server that is due. */
  async look(): Promise<void> {
    let pairing: Pairing;
    try {
      const text = await (await fetch("pairing.json", { cache: "no-store" })).text();
      pairing = JSON.parse(text);
      if (text !== this.pairingText) this.forgetFailures();
      this.pairingText = text;
    } catch {
      this.pairingText = "";
      this.problems.set(0, "The extension's folder has lost its pairing. Run “tabproof extension DIR” again.");
      return;
    }
    this.running = pairing.running;
    for (const port of new Set([...pairing.running, pairing.port])) {
      if (port && Date.now() >= (this.notBefore.get(port) ?? 0)) void this.connect(port, pairing.secret);
    }
  }

  private forgetFailures(): void {
    this.problems.clear();
    for (const [port, time] of this.notBefore) if (time !== Infinity) this.notBefore.delete(port);
  }

  private async connect(port: number, secret: string): Promise<void> {
    this.notBefore.set(port, Infinity);
    try {
      // Chrome delays new sockets by seconds once a few have failed; a failed fetch costs nothing.
      await fetch(`http://127.0.0.1:${port}${path}`, {
        method: "HEAD",
        mode: "no-cors",
        credentials: "omit",
        cache: "no-store",
        signal: AbortSignal.timeout(probeMs),
      });
      const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`);
      this.serve(socket, port, await shakeHands(socket, port, secret));
    } catch (error) {
      if (error instanceof UnusableServer) this.problems.set(port, error.message);
      else this.problems.delete(port);
      this.notBefore.set(port, Date.now() + retryMs);
    }
  }

  private serve(socket: WebSocket, port: number, name: string): void {
    const send = (message: object) => {
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
    };
    const link: Link = { port, name, send };
    socket.onmessage = (event) => this.listener.command(link, JSON.parse(event.data));
    socket.onclose = () => {
      this.links.delete(port);
      this.notBefore.delete(port);
      this.listener.disconnected(link);
    };
    this.problems.delete(port);
    this.links.set(port, link);
    this.listener.connected(link);
  }
}
