import { readReport } from "@/lib/server/commands/read-report";
import { route } from "@/lib/server/http/route";

export const GET = route("follow", ({ caller, params }) => readReport(caller, params.id));
