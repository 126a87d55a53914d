import { AppRefusal } from "@/worker/host/app-client";
import { tell } from "../terminal";

/** EX_CONFIG. Whatever restarts a worker can tell from it that the same token would fail again. */
export const TOKEN_REFUSED_EXIT_CODE = 78;

export function isRefusedToken(error: unknown): error is AppRefusal {
  return error instanceof AppRefusal && (error.code === "unauthenticated" || error.code === "forbidden");
}

/** Any other error is thrown again. */
export function explainRefusedToken(error: unknown): number {
  if (!isRefusedToken(error)) throw error;
  // Under `caper up`, which makes a new token and says so.
  if (process.connected) return TOKEN_REFUSED_EXIT_CODE;
  tell(
    error.code === "forbidden"
      ? `this is not a worker token. ${error.message.replace(" Ask an admin.", "")} An enrolment token is for \`caper enrol\`.`
      : "the worker's token is unknown, or was revoked or replaced. Set CAPER_WORKER_TOKEN to a valid worker token of the same owner, and this machine keeps its sessions and its undo.",
  );
  return TOKEN_REFUSED_EXIT_CODE;
}
