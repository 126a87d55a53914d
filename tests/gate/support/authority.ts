import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "@/tests/support/cleanup";

export interface Identity {
  /** The file of the authority's certificate. */
  authority: string;
  key: string;
  cert: string;
}

const NAMES = "DNS:localhost,IP:127.0.0.1,DNS:host.caper.internal,DNS:*.loopback.test";

/** A server's certificate from a new authority, both made by OpenSSL. */
export function makeIdentity(names = NAMES): Identity {
  const cwd = tempFolder("authority");
  const make = (name: string, ...more: string[]): void => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    execFileSync("openssl", ["req", "-x509", ...key, "-out", `${name}.pem`, "-subj", `/CN=Fixture ${name}`, ...more], {
      cwd,
      stdio: "pipe",
    });
  };
  make("authority");
  const leaf = ["-addext", `subjectAltName=${names}`, "-addext", "basicConstraints=CA:FALSE"];
  make("server", "-CA", "authority.pem", "-CAkey", "authority.key", ...leaf);
  const read = (name: string): string => readFileSync(join(cwd, name), "utf8");
  return { authority: join(cwd, "authority.pem"), key: read("server.key"), cert: read("server.pem") };
}
