export const PERSON_ROLES = ["admin", "reviewer", "auditor"] as const;
export const ROLES = [...PERSON_ROLES, "agent", "worker", "enrolment"] as const;

export type PersonRole = (typeof PERSON_ROLES)[number];
export type Role = (typeof ROLES)[number];

const PERMISSIONS = {
  /** Ask who one is, and how the installation is doing. */
  status: ROLES,
  /** Submit commands, and cancel or stop one's own. */
  submit: ["admin", "reviewer", "agent"],
  /** Follow one's own commands. */
  follow: [...PERSON_ROLES, "agent"],
  /** Read every command with its withheld content, the audit history, policies, workers and metrics. */
  read: PERSON_ROLES,
  decide: ["admin", "reviewer"],
  undo: ["admin", "reviewer"],
  /** Label past verdicts, load labelled sets and re-score reports. */
  label: ["admin", "reviewer"],
  /** Create and revoke one's own tokens. */
  ownTokens: PERSON_ROLES,
  /** Change policies and retention. */
  editPolicy: ["admin"],
  /** Invite people, change roles, revoke anyone's token, share workers and set their floors. */
  manageTeam: ["admin"],
  work: ["worker"],
  /** Give a hosted worker and its agent their tokens. */
  enrol: ["enrolment"],
} as const satisfies Record<string, readonly Role[]>;

export type Permission = keyof typeof PERMISSIONS;

export function rolesWith(permission: Permission): readonly Role[] {
  return PERMISSIONS[permission];
}

export function can(role: Role, permission: Permission): boolean {
  return rolesWith(permission).includes(role);
}

const TOKEN_ROLES: Record<Role, readonly Role[]> = {
  admin: ROLES,
  reviewer: ["reviewer", "auditor", "agent", "worker", "enrolment"],
  auditor: ["auditor"],
  agent: [],
  worker: [],
  enrolment: [],
};

/** The tokens that a person may own. None can do more on the server than its owner, except run its owner's commands. */
export function tokenRolesFor(role: Role): readonly Role[] {
  return TOKEN_ROLES[role];
}
