import { createContext, Script } from "node:vm";

/** Well within the agent's own limit, after which most agents run the tool unchecked. */
const TIMEOUT_MS = 10_000;
const CALL = new Script("work()");
const context = createContext({});

/** No timer could interrupt a rule or a search pattern that backtracks for ever, but this can. */
export function bounded<Result>(work: () => Result): Result {
  context.work = work;
  return CALL.runInContext(context, { timeout: TIMEOUT_MS });
}
