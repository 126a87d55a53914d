import { z } from "zod";

export const workerNameSchema = z
  .string()
  .trim()
  .regex(/^[\w.@:/-]{1,80}$/, "name must be 1 to 80 letters, digits or any of . _ - @ : /");

/** `POST /api/v1/enrolments`, with an enrolment token. */
export const enrolmentRequestSchema = z.object({ name: workerNameSchema });

/** The identity of one hosted worker: a token for it, and one for the agent beside it. */
export const enrolmentSchema = z.object({ workerToken: z.string(), agentToken: z.string() });
export type Enrolment = z.infer<typeof enrolmentSchema>;

/** The answer to `/leave`: how many open commands that ended. */
export const departureSchema = z.object({ ended: z.number() });
export type Departure = z.infer<typeof departureSchema>;
