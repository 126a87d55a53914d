import { WORKER_HOST } from "@/lib/domain/network/addresses";

/** What `host.caper.internal` resolves to inside the sandbox. */
export const WORKER_HOST_ADDRESS = "127.0.0.254";
export const RESOLVER_ADDRESS = "127.0.0.253";

const PORT_VARIABLE = "CAPER_GATE_PORT";
const OWN_LOOPBACK = "localhost,127.0.0.1,::1";

export function gateEnvironment(port: number): Record<string, string> {
  // Not a socks5 URL, even for ALL_PROXY: some clients refuse to start on one without an optional package.
  const url = `http://127.0.0.1:${port}`;
  return {
    [PORT_VARIABLE]: String(port),
    http_proxy: url,
    https_proxy: url,
    all_proxy: url,
    no_proxy: OWN_LOOPBACK,
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    ALL_PROXY: url,
    NO_PROXY: OWN_LOOPBACK,
    // These tools would prefer a proxy in their own configuration, to which the sandbox has no route.
    npm_config_proxy: url,
    npm_config_https_proxy: url,
    PIP_PROXY: url,
    CARGO_HTTP_PROXY: url,
  };
}

/** Text to append to files of the sandbox's root filesystem. The machine's own names and name servers are left out. */
export function gateFileAdditions(relayPath: string): Record<string, string> {
  return {
    "/etc/hosts": `\n${WORKER_HOST_ADDRESS} ${WORKER_HOST}\n`,
    "/etc/resolv.conf": `nameserver ${RESOLVER_ADDRESS}\n`,
    "/etc/ssh/ssh_config": `\nHost *\n  ProxyCommand ${relayPath} relay "$${PORT_VARIABLE}" '%h' %p\n`,
  };
}
