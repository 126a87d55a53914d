import { messageOf } from "@/lib/domain/common/errors";
import type { Check } from "@/worker/host/doctor";

/** A probe says what it found, or throws what is wrong. */
export async function check(name: string, remedy: string | undefined, probe: () => Promise<string>): Promise<Check> {
  try {
    return { name, status: "ok", detail: await probe() };
  } catch (error) {
    return { name, status: "fail", detail: messageOf(error), remedy };
  }
}
