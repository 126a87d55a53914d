/** proxy.ts passes the requested path and query to the page in this header. */
export const PATH_HEADER = "x-caper-path";
