/** The first three are from sysexits.h, so that they rarely collide with a command's own. */
export const EXIT = { failed: 69, pending: 75, rolledBack: 77, hookRefused: 2 } as const;
