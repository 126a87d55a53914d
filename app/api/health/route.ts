import { openRoute } from "@/lib/server/http/route";
import { readHealth } from "@/lib/server/status";

export const GET = openRoute((request) => readHealth(new URL(request.url).searchParams.get("scope") !== "app"));
