import { readFileSync } from "node:fs";

/** What was written but not flushed can be trusted only while this stays the same. */
export const MACHINE_BOOT = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
