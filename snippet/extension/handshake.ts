// Each side proves the pairing before any command is obeyed. The server's side is internal/extension/handshake.go.

/** Identifies this worker's code. The binary that writes the worker defines it. */
declare const tabproofBuild: string;

const format = 1;
/** The close code that tells a server that its proof was wrong. */
const wrongPairing = 4001;
const deadlineMs = 10_000;

/** A server that answered, and must not be used. The message is for the person. */
export class UnusableServer extends Error {}

const encode = (text: string) => new TextEncoder().encode(text);
const toHex = (bytes: Uint8Array) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (text: string) => Uint8Array.from(text.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

function exchange(socket: WebSocket, message: object): Promise<Record<string, unknown>> {
  return new Promise((resolve, reject) => {
    socket.onclose = () => reject(new Error("closed"));
    socket.onmessage = (event) => {
      socket.onmessage = null;
      try {
        resolve({ ...JSON.parse(String(event.data)) });
      } catch {
        resolve({});
      }
    };
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.send(JSON.stringify(message));
    else if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
    else reject(new Error("closed"));
  });
}

function browserName(): string {
  const found = /Edg\/\d+/.exec(navigator.userAgent) ?? /Chrome\/\d+/.exec(navigator.userAgent);
  return found?.[0].replace("Edg/", "Edge ").replace("/", " ") ?? "a browser";
}

/** Returns the server's name, or closes the socket and throws. */
export async function shakeHands(socket: WebSocket, port: number, secret: string): Promise<string> {
  const deadline = setTimeout(() => socket.close(), deadlineMs);
  try {
    const algorithm = { name: "HMAC", hash: "SHA-256" };
    const key = await crypto.subtle.importKey("raw", encode(secret), algorithm, false, ["sign", "verify"]);
    const nonce = toHex(crypto.getRandomValues(new Uint8Array(16)));
    const { token, proof } = await exchange(socket, { format, nonce });
    // The port is signed too, so that a squatter cannot pass on a real server's proof.
    const statement = (side: string) => encode([side, port, nonce, token].join("\n"));
    if (!(await crypto.subtle.verify("HMAC", key, fromHex(String(proof)), statement("server")))) {
      socket.close(wrongPairing);
      throw new UnusableServer(
        `The program on port ${port} could not prove the pairing, and is ignored. ` +
          "If it is your tabproof, run “tabproof extension DIR” again with the same --home.",
      );
    }
    const own = toHex(new Uint8Array(await crypto.subtle.sign("HMAC", key, statement("extension"))));
    const { name, problem } = await exchange(socket, { proof: own, build: tabproofBuild, browser: browserName() });
    if (problem) throw new UnusableServer(`Port ${port}: ${problem}.`);
    return String(name);
  } catch (error) {
    socket.close();
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}
