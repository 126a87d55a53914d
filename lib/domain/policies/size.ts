export const MAX_POLICY_BYTES = 256 * 1024;
export const TOO_LARGE = `A policy file may have at most ${MAX_POLICY_BYTES / 1024} KB, and this one has more. Is it the right file?`;
