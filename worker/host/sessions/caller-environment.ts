import { createPrivateKey, type KeyObject } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { sha256 } from "@/lib/domain/common/sha256";
import { withoutCredentials } from "@/lib/domain/secrets/withheld-variables";
import type { RunInstruction } from "@/lib/domain/worker-protocol";
import { readJson, writeJson } from "@/lib/machine/files";
import { newSealingKey, publicKeyOf, sealingKeyFile, unseal } from "@/lib/machine/sealing";
import { Refusal } from "@/worker/host/workspace";

/** `caper up` gives its worker the SHA-256 of each of the server's secrets, which the caller's shell may well have too. */
export const SERVER_SECRETS_VARIABLE = "CAPER_SERVER_SECRETS";

const environmentSchema = z.record(z.string().regex(/^[^=\0]+$/), z.string().regex(/^[^\0]*$/));

function loadKey(home: string): KeyObject {
  const file = join(home, "worker", "sealing.key");
  if (!existsSync(file)) {
    writeFileSync(`${file}.new`, newSealingKey(), {
      mode: 0o600,
      flush: true,
    });
    renameSync(`${file}.new`, file);
  }
  return createPrivateKey(readFileSync(file));
}

/** Opens the variables that callers seal to this worker. Its key outlasts a restart, as their queued commands do. */
export class CallerEnvironments {
  readonly publicKey: string;
  private readonly privateKey: KeyObject;
  private readonly serverSecrets = new Set(process.env[SERVER_SECRETS_VARIABLE]?.split(" "));

  constructor(private readonly home: string) {
    this.privateKey = loadKey(home);
    this.publicKey = publicKeyOf(this.privateKey);
  }

  /** Lets the callers on this machine find the key without asking the app. */
  announce(url: string): void {
    const saved = existsSync(sealingKeyFile(this.home)) ? readJson(sealingKeyFile(this.home)) : undefined;
    if (saved?.url !== url || saved.key !== this.publicKey)
      writeJson(sealingKeyFile(this.home), { url, key: this.publicKey });
  }

  /** Undefined if the caller sealed nothing to this worker. */
  open({ sealedEnvironment, command, cwd }: RunInstruction): Record<string, string> | undefined {
    const sealed = sealedEnvironment?.[this.publicKey];
    if (sealed === undefined) return undefined;
    let env: Record<string, string>;
    try {
      env = environmentSchema.parse(JSON.parse(unseal(sealed, this.privateKey, { command, cwd })));
    } catch {
      throw new Refusal(
        "The command's environment was not sealed for this command, or was changed on its way. Nothing ran.",
      );
    }
    const passed = Object.entries(withoutCredentials(env));
    return Object.fromEntries(
      passed.filter(([, value]) => this.serverSecrets.size === 0 || !this.serverSecrets.has(sha256(value))),
    );
  }
}
