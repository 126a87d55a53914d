import { route } from "@/lib/server/http/route";
import { registerWorker } from "@/lib/server/workers/register";

export const POST = route("work", ({ request, caller }) => registerWorker(caller, request));
