import { noteSilentMachines } from "./coverage";
import { retireSilentWorkers } from "./enrolment";

/** What follows from a worker's long silence. Every replica may sweep; each thing happens once. */
export async function sweepFleet(): Promise<void> {
  await retireSilentWorkers();
  await noteSilentMachines();
}
