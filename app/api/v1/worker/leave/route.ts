import { leave } from "@/lib/server/fleet/enrolment";
import { route } from "@/lib/server/http/route";

export const POST = route("work", ({ caller }) => leave(caller));
