import { route } from "@/lib/server/http/route";
import { readStatus } from "@/lib/server/status";

export const GET = route("status", ({ caller }) => readStatus(caller));
