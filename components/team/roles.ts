export const ROLE_LOOK = {
  admin: { label: "Admin", meaning: "decides, and manages policies and the team" },
  reviewer: { label: "Reviewer", meaning: "commits, rolls back and undoes" },
  auditor: { label: "Auditor", meaning: "reads everything and changes nothing" },
  agent: { label: "Agent", meaning: "submits commands and never decides" },
  worker: { label: "Worker", meaning: "runs commands and never decides" },
  enrolment: { label: "Enrolment", meaning: "starts workers in hosted sandboxes and CI" },
};
