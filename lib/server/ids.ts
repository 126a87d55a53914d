import { randomBytes } from "node:crypto";

const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";
let lastTick = 0;

/** 20 characters that sort by time: 10 for the clock, which never repeats in a process, and 10 at random. */
export function newId(): string {
  lastTick = Math.max(lastTick + 1, Date.now() * 32);
  const clock = [...lastTick.toString(32).padStart(10, "0")].map((digit) => Number.parseInt(digit, 32));
  return [...clock, ...randomBytes(10)].map((value) => ALPHABET[value % 32]).join("");
}

export function newSecret(): string {
  return randomBytes(32).toString("hex");
}
