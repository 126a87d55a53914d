import { route } from "@/lib/server/http/route";
import { metricsPage } from "@/lib/server/metrics-page";

export const GET = route("read", metricsPage);
