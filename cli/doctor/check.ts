export interface Check {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  remedy?: string;
}

/** A probe says what it found, or throws what is wrong. */
export async function check(name: string, remedy: string | undefined, probe: () => Promise<string>): Promise<Check> {
  try {
    return { name, status: "ok", detail: await probe() };
  } catch (error) {
    return { name, status: "fail", detail: error instanceof Error ? error.message : String(error), remedy };
  }
}
