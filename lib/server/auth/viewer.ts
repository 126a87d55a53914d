import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { cache } from "react";
import type { Permission } from "@/lib/domain/roles";
import { type Viewer, viewerFor } from "./browser-session";
import { authorize } from "./caller";
import { PATH_HEADER } from "./path-header";

export type { Viewer };

export const getViewer = cache(async (): Promise<Viewer | null> => viewerFor(await headers()));

/** For pages and server actions. Sends anyone who is not signed in to the sign-in page, and from there back. */
async function requireViewer(): Promise<Viewer> {
  const viewer = await getViewer();
  if (viewer) return viewer;
  const next = (await headers()).get(PATH_HEADER) ?? "/";
  redirect(next === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next })}`);
}

export async function requirePermission(permission: Permission): Promise<Viewer> {
  const viewer = await requireViewer();
  authorize(viewer, permission);
  return viewer;
}
