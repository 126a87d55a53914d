import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "@/lib/domain/common/paths";
import { installRoot } from "@/lib/machine/install-root";
import type { WorkerConfig } from "./config";

const MAX_LINK_HOPS = 40;

/** Browser profiles, keyrings, password stores and mail, which no development work needs. */
const PRIVATE = {
  home: `.mozilla .librewolf .waterfox .zen .thunderbird .icedove .password-store .passage .gnome2/keyrings
    .gnupg/private-keys-v1.d .gnupg/secring.gpg .pki/nssdb .1password Mail Maildir .mail .maildir mbox
    snap/firefox snap/chromium snap/brave snap/opera snap/vivaldi snap/thunderbird snap/bitwarden snap/keepassxc
    .var/app/org.mozilla.firefox .var/app/org.mozilla.Thunderbird .var/app/com.google.Chrome
    .var/app/org.chromium.Chromium .var/app/com.brave.Browser .var/app/com.microsoft.Edge
    .var/app/com.bitwarden.desktop .var/app/org.keepassxc.KeePassXC .var/app/org.gnome.Evolution`,
  config: `google-chrome google-chrome-beta google-chrome-unstable chromium BraveSoftware microsoft-edge
    microsoft-edge-beta microsoft-edge-dev vivaldi opera mozilla thunderbird 1Password op Bitwarden keepassxc evolution`,
  data: "keyrings kwalletd gopass epiphany qutebrowser evolution geary akonadi local-mail mail",
  machine: "/var/mail /var/spool/mail",
};

/** What no command sees: the user's `hide`, and the private places of this home folder that `show` does not name. */
export function hiddenPaths({ hide, show }: WorkerConfig, home: string): string[] {
  const below = (folder: string, names: string): string[] => names.split(/\s+/).map((name) => join(folder, name));
  const { XDG_CONFIG_HOME, XDG_DATA_HOME, PASSWORD_STORE_DIR } = process.env;
  const usual = [
    ...below(home, PRIVATE.home),
    ...[join(home, ".config"), XDG_CONFIG_HOME].flatMap((folder) => (folder ? below(folder, PRIVATE.config) : [])),
    ...[join(home, ".local/share"), XDG_DATA_HOME].flatMap((folder) => (folder ? below(folder, PRIVATE.data) : [])),
    ...below("/", PRIVATE.machine),
    ...(PASSWORD_STORE_DIR ? [resolve(PASSWORD_STORE_DIR)] : []),
  ];
  return [...new Set([...hide, ...usual.filter((path) => !show.some((shown) => isWithin(path, shown)))])];
}

/** The path's real place, and each link on the way there, since whoever can change a link decides where it leads. */
function withLinksOnTheWay(path: string, hops = 0): string[] {
  const parts = path.split("/").filter(Boolean);
  for (let count = 1; count <= parts.length && hops < MAX_LINK_HOPS; count++) {
    const place = `/${parts.slice(0, count).join("/")}`;
    if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink()) continue;
    return [place, ...withLinksOnTheWay(resolve(dirname(place), readlinkSync(place), ...parts.slice(count)), hops + 1)];
  }
  return [path];
}

/** What no commit changes: Caper's state, its installation, and the Node that runs it. */
export function protectedPaths(caperHome: string): string[] {
  return [...new Set([resolve(caperHome), installRoot(), process.execPath].flatMap((path) => withLinksOnTheWay(path)))];
}
