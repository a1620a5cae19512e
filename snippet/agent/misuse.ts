/** Bad input: a tool error. Any other exception is the agent's own fault. */
export class Misuse extends Error {
  constructor(
    readonly reason: string,
    hint: string,
  ) {
    super(hint);
  }
}
