import { noSuchRoute, openRoute } from "@/lib/server/http/route";

export const GET = openRoute(() => Promise.reject(noSuchRoute()));
export const POST = GET;
