import { Problem } from "../problem";
import { refusalResponse } from "./responses";

const MESSAGE =
  "The address has a malformed escape: each % must start two hex digits, which spell UTF-8 text without a NUL. " +
  "Check that it was copied whole, and write a percent sign as %25.";

const PAGE = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Malformed address · Caper</title>
<main><h1>Malformed address</h1><p>${MESSAGE}</p><p><a href="/">Go to Caper</a></p></main></html>`;

function refusalPage(): Response {
  return new Response(PAGE, {
    status: 400,
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
      "x-content-type-options": "nosniff",
    },
  });
}

function decodes(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

/** The answer to an address that cannot be decoded, on which Next's router would fail before any route is called. */
export function refusalOfAddress(url: string): Response | undefined {
  if (!url.includes("%")) return undefined;
  const [path = ""] = url.split("?", 1);
  const isApi = path.startsWith("/api/");
  // A person may type `?q=100%`, which a page takes as written. A program's query must not be guessed at.
  if (decodes(isApi ? url : path) && !path.includes("%00")) return undefined;
  return isApi ? refusalResponse(new Problem("invalid-request", MESSAGE)) : refusalPage();
}
