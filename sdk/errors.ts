/** Caper's own failure or refusal, as opposed to a command's. The message names the cause and the remedy. */
export class CaperError extends Error {
  override name = "CaperError";

  constructor(
    message: string,
    /** The app's problem code, or `unreachable` (nothing was sent) or `disconnected` (it may have been). */
    readonly code: string,
    readonly status?: number,
  ) {
    super(message);
  }
}
