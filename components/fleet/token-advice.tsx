import type { ReactNode } from "react";
import type { Role } from "@/lib/domain/roles";

const FOR_SCRIPTS = (
  <>
    A script sends it as <code>Authorization: Bearer</code>, or sets it as <code>CAPER_TOKEN</code>. Never give it to an
    agent.
  </>
);

/** Where each kind of token goes. */
export const TOKEN_ADVICE: Record<Role, ReactNode> = {
  admin: FOR_SCRIPTS,
  reviewer: FOR_SCRIPTS,
  auditor: FOR_SCRIPTS,
  agent: (
    <>
      Give it to <code>caper login</code>, or set it as <code>CAPER_TOKEN</code>.
    </>
  ),
  worker: (
    <>
      Set it as <code>CAPER_WORKER_TOKEN</code> and this server's address as <code>CAPER_URL</code>, and start{" "}
      <code>caper worker</code>.
    </>
  ),
  enrolment: (
    <>
      Set it as <code>CAPER_ENROLMENT_TOKEN</code> and this server's address as <code>CAPER_URL</code>, and start{" "}
      <code>caper enrol</code> on each machine.
    </>
  ),
};
