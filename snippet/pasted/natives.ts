// The built-ins as they were before the agent wrapped them. Through the wrapped
// ones, our own timers and messages would count as the page's work.

const { addEventListener, removeEventListener } = EventTarget.prototype;
const { send } = WebSocket.prototype;
const postToPort: (message: unknown) => void = MessagePort.prototype.postMessage;

export const { WebSocket: Socket, MessageChannel: Pipe } = window;
export const { parse, stringify } = JSON;
export const now = Date.now;
export const after = window.setTimeout.bind(window);
export const cancel = window.clearTimeout.bind(window);
export const openWindow = window.open.bind(window);

/** Returns the function that stops listening. */
export function listen<E extends Event>(target: EventTarget, type: string, listener: (event: E) => void): () => void {
  addEventListener.call(target, type, listener as EventListener);
  return () => removeEventListener.call(target, type, listener as EventListener);
}

export function sendText(socket: WebSocket, text: string): void {
  if (socket.readyState === socket.OPEN) send.call(socket, text);
}

export function post(port: MessagePort, message: unknown): void {
  postToPort.call(port, message);
}
