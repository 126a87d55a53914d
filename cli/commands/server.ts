import { tell } from "../terminal";
import { type AddService, runInstallation } from "../up/installation";
import { checkAddress, startApp, startDatabase } from "../up/server";

export async function main(): Promise<number> {
  const start = async (add: AddService): Promise<void> => {
    const address = await checkAddress();
    await startDatabase(add);
    await startApp(add, address);
    // A sign-in link is a credential, and a server's output is usually collected.
    tell(`serving ${address.publicUrl}. On this machine, \`caper login\` prints a sign-in link.`);
  };
  // Replicas on an outside database may share one CAPER_HOME, and so its secret.
  await runInstallation(start, { exclusive: !process.env.DATABASE_URL });
  return 0;
}
