import fc from "fast-check";
import { expect, test } from "vitest";
import { classifyAddress, normaliseHost } from "@/lib/domain/network/addresses";
import { credentialHosts } from "@/lib/domain/network/credentials";
import { destinationOfAuthority } from "@/lib/domain/network/urls";
import { upstreamProxyFor } from "@/lib/machine/proxy/settings";

test.each([
  ["public", ["1.2.3.4", "172.15.255.255", "172.32.0.0", "100.128.0.0", "2a00::1", "64:ff9b::102:304"]],
  ["loopback", ["127.0.0.1", "127.255.0.9", "0.0.0.0", "::1", "::", "::ffff:127.0.0.1", "2002:7f00:1::"]],
  ["private", ["10.0.0.1", "172.16.0.0", "172.31.255.255", "192.168.1.1", "100.64.0.1", "fd00::1", "64:ff9b::a00:1"]],
  ["link-local", ["169.254.0.1", "169.254.169.254", "fe80::1", "::ffff:a9fe:a9fe"]],
  [
    "reserved",
    ["224.0.0.1", "255.255.255.255", "192.0.2.1", "240.0.0.1", "ff02::1", "::7f00:1", "fec0::1", "nonsense"],
  ],
])("%s addresses are classed as such", (expected, addresses) => {
  expect(addresses.map((address) => [address, classifyAddress(address)])).toEqual(
    addresses.map((address) => [address, expected]),
  );
});

test("every spelling of an IPv4 address is the same host, in the same class", () => {
  fc.assert(
    fc.property(fc.ipV4(), (address) => {
      const octets = address.split(".").map(Number);
      const number = octets.reduce((sum, octet) => sum * 256 + octet);
      const octal = octets.map((octet) => `0${octet.toString(8)}`).join(".");
      for (const spelling of [`${number}`, `0x${number.toString(16)}`, octal, `${address}.`, `[::ffff:${address}]`]) {
        expect(normaliseHost(spelling)).toBe(address);
      }
      expect(classifyAddress(`64:ff9b::${address}`)).toBe(classifyAddress(address));
    }),
    { seed: 1 },
  );
});

test("a name has one spelling, and normalising it again changes nothing", () => {
  expect(normaliseHost("Bücher.Example.TEST.")).toBe("xn--bcher-kva.example.test");
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.domain(), fc.ipV6(), fc.ipV4Extended()), (text) => {
      const host = normaliseHost(text);
      if (host !== undefined) expect(normaliseHost(host)).toBe(host);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  "a.test",
  "a.test:0",
  "a.test:65536",
  "user@a.test:80",
  "a.test/x:80",
  "a b:80",
  "::1:80",
  "a..test:80",
  ":80",
])("%s is not a destination", (text) => expect(destinationOfAuthority(text)).toBeUndefined());

test("a credentials file's own hosts are those it names, and .env has none", () => {
  const npmrc = "//registry.test:4873/:_authToken=abc\n; registry=https://old.test/\n";
  expect(credentialHosts("/home/dev/.npmrc", npmrc)).toContainEqual({ host: "registry.test", port: 4873 });
  expect(credentialHosts("/home/dev/.npmrc", npmrc).map(({ host }) => host)).not.toContain("old.test");
  expect(credentialHosts("/home/dev/.netrc", "machine Git.test login a password b")).toEqual([{ host: "git.test" }]);
  expect(credentialHosts("/home/dev/.git-credentials", "https://a:b@git.test")).toEqual([
    { host: "git.test", port: 443 },
  ]);
  expect(credentialHosts("/project/.env", "API=https://api.test\nKEY=abc")).toEqual([]);
});

test("NO_PROXY exempts a domain, a port or a range from the upstream proxy, and nothing else", () => {
  const env = { HTTPS_PROXY: "proxy.test:3128", no_proxy: ".corp.test, one.test:8443,10.0.0.0/8" };
  const isProxied = (host, port = 443) => upstreamProxyFor(env, { host, port }, false) !== undefined;
  expect(["corp.test", "git.corp.test", "10.1.2.3"].filter((host) => isProxied(host))).toEqual([]);
  expect([isProxied("one.test", 8443), isProxied("one.test"), isProxied("notcorp.test")]).toEqual([false, true, true]);
});

test("an upstream proxy that cannot be used is an error, never a direct connection", () => {
  const env = { ALL_PROXY: "socks5://user:password@proxy.test:1080" };
  expect(() => upstreamProxyFor(env, { host: "a.test", port: 443 }, false)).toThrow(/not an http/);
});
