import { enrolmentRequestSchema } from "@/lib/domain/fleet/enrolment";
import { enrol } from "@/lib/server/fleet/enrolment";
import { readJson } from "@/lib/server/http/body";
import { route } from "@/lib/server/http/route";

export const POST = route("enrol", async ({ request, caller }) =>
  enrol(caller, (await readJson(request, enrolmentRequestSchema)).name),
);
