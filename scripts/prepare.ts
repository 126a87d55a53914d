import { realpathSync } from "node:fs";
import { inRoot } from "./build/inputs";
import { build, PART_NAMES } from "./build/parts";

// npm runs this when it packs, when it installs from git, and after a plain install in a checkout. Only the first two
// need a whole build; a checkout builds when it starts.
const { npm_command: action = "", INIT_CWD: from = "/", npm_config_global: global } = process.env;
const isCheckoutInstall =
  /^(ci|install)$/.test(action) && global !== "true" && `${realpathSync(from)}/`.startsWith(`${inRoot()}/`);
await (isCheckoutInstall ? build("prisma") : build(...PART_NAMES));
