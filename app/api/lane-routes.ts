import type { LaneRoutes } from "@/lib/server/http/express-lane";
import { GET as health } from "./health/route";
import { GET as follow } from "./v1/commands/[id]/route";
import { POST as submit } from "./v1/commands/route";
import { POST as toolCall } from "./v1/tool-calls/route";
import { POST as outcome } from "./v1/worker/commands/[id]/outcome/route";
import { POST as report } from "./v1/worker/commands/[id]/report/route";
import { POST as poll } from "./v1/worker/poll/route";
import { POST as register } from "./v1/worker/register/route";

/** The requests of a start-up and of every command. */
export const LANE_ROUTES: LaneRoutes = {
  "GET /api/health": health,
  "POST /api/v1/commands": submit,
  "POST /api/v1/tool-calls": toolCall,
  "GET /api/v1/commands/{id}": follow,
  "POST /api/v1/worker/register": register,
  "POST /api/v1/worker/poll": poll,
  "POST /api/v1/worker/commands/{id}/report": report,
  "POST /api/v1/worker/commands/{id}/outcome": outcome,
};
