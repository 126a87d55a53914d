import fc from "fast-check";
import { expect, test } from "vitest";
import { matchRule, networkRuleSchema } from "@/lib/domain/network/rules";
import { automaticAnswer, ruleOn } from "@/lib/domain/network/ruling";

const allow = (host, port?) => ({ action: "allow", host, port });
const deny = (host, port?) => ({ action: "deny", host, port });
const ask = (host, port?) => ({ action: "ask", host, port });
const at = (host, port, addresses = [], onWorker = false) => ({ host, port, addresses, onWorker });
const onWorker = (host, port) => at(host, port, ["127.0.0.1"], true);
const REGISTRY = { host: "registry.test", port: 443 };

function action(target, { rules = [], secrets = [], earlier = [], own = [], allowRegistries = true, ...asked } = {}) {
  const policy = { networkRules: rules, allowRegistries };
  return ruleOn(
    { target, secrets, access: "read", carried: [], acts: [], ...asked },
    { policy, registries: [REGISTRY], earlier: earlier.map((one) => ({ access: "write", acts: [], ...one })), own },
  ).action;
}

test("by default the user's registries are allowed, and the rest is asked about", () => {
  expect(action(at("registry.test", 443))).toBe("allow");
  expect(action(at("registry.test", 8443))).toBe("ask");
  expect(action(at("other.test", 443))).toBe("ask");
  expect(action(at("registry.test", 443), { allowRegistries: false })).toBe("ask");
});

test("a wildcard covers the names below a domain, and no look-alike", () => {
  const rules = [allow("*.example.test")];
  const hosts = ["a.example.test", "a.b.example.test", "example.test", "notexample.test", "a.example.test.other.test"];
  expect(hosts.map((host) => action(at(host, 443), { rules }))).toEqual(["allow", "allow", "ask", "ask", "ask"]);
});

test("the narrowest rule wins, in any order", () => {
  const rules = [deny("*"), allow("*.a.test"), ask("*.b.a.test"), deny("x.a.test"), allow("x.a.test", 22)];
  fc.assert(
    fc.property(fc.shuffledSubarray(rules, { minLength: rules.length }), (shuffled) => {
      const targets = [at("z.test", 1), at("y.a.test", 1), at("y.b.a.test", 1), at("x.a.test", 1), at("x.a.test", 22)];
      expect(targets.map((target) => matchRule(shuffled, target))).toEqual(rules);
    }),
    { seed: 1 },
  );
  expect(action(at("a.test", 1), { rules: [allow("a.test"), deny("a.test")] })).toBe("deny");
});

test("a registry is an exception to a catch-all, and to no narrower rule", () => {
  expect(action(at("registry.test", 443), { rules: [deny("*")] })).toBe("allow");
  expect(action(at("registry.test", 443), { rules: [deny("*.test")] })).toBe("deny");
  expect(action(at("registry.test", 443), { rules: [ask("registry.test")] })).toBe("ask");
});

test.each(["10.0.0.5", "169.254.169.254", "fd00::1", "192.0.2.1"])(
  "an allowed name that resolves to %s is asked about, unless a rule names the address",
  (address) => {
    const rules = [allow("*"), allow("a.test", 80), allow("0.0.0.0/0"), allow("::/0")];
    expect(action(at("a.test", 80, ["1.2.3.4"]), { rules })).toBe("allow");
    expect(action(at("a.test", 80, ["1.2.3.4", address]), { rules })).toBe("ask");
    expect(action(at("a.test", 80, [address]), { rules: [...rules, allow(address)] })).toBe("allow");
  },
);

test("a range opens or closes the addresses in it", () => {
  expect(action(at("10.1.2.3", 5432, ["10.1.2.3"]), { rules: [allow("10.0.0.0/8")] })).toBe("allow");
  expect(action(at("a.test", 80, ["1.2.3.4"]), { rules: [allow("a.test"), deny("1.2.0.0/16")] })).toBe("deny");
});

test("a registry may be on a private address, but not on a link-local one", () => {
  expect(action(at("registry.test", 443, ["10.0.0.5"]))).toBe("allow");
  expect(action(at("registry.test", 443, ["169.254.169.254"]))).toBe("ask");
});

test("the worker's machine is asked about unless a rule names the port", () => {
  const target = onWorker("host.caper.internal", 5432);
  const loose = [allow("*"), allow("*", 5432), allow("*.caper.internal", 5432), allow("host.caper.internal")];
  expect(loose.map((rule) => action(target, { rules: [rule] }))).toEqual(["ask", "ask", "ask", "ask"]);
  expect(action(target, { rules: [allow("host.caper.internal", 5432)] })).toBe("allow");
  expect(action(at("a.test", 80, ["1.2.3.4"], true), { rules: [allow("a.test"), allow("1.2.3.4")] })).toBe("ask");
});

test("Caper's own services are denied under any name, whatever a rule or a person says", () => {
  const own = [onWorker("127.0.0.1", 3000), at("db.test", 5432, ["10.0.0.9"])];
  const earlier = [{ allowed: true, reason: "", addresses: ["127.0.0.1", "10.0.0.9"], secrets: [] }];
  for (const target of [onWorker("alias.test", 3000), at("db.test", 5432), at("alias.test", 5432, ["10.0.0.9"])]) {
    expect(action(target, { own, earlier, rules: [allow(target.host, target.port)] })).toBe("deny");
  }
  expect(action(onWorker("host.caper.internal", 5432), { own })).toBe("ask");
});

test("an approval covers only the secrets and addresses that were known when it was given", () => {
  const earlier = [{ allowed: true, reason: "", addresses: ["10.0.0.5"], secrets: ["/p/.env"] }];
  expect(action(at("a.test", 80, ["10.0.0.5"]), { earlier, secrets: ["/p/.env"] })).toBe("allow");
  expect(action(at("a.test", 80, ["10.0.0.6"]), { earlier })).toBe("ask");
  expect(action(at("a.test", 80, ["10.0.0.5"]), { earlier, secrets: ["/p/.env", "/p/key.pem"] })).toBe("ask");
  expect(action(at("a.test", 80, ["10.0.0.5"]), { earlier, rules: [deny("a.test")] })).toBe("deny");
});

test("only a person allows a restricted address, a connection after a secret, or anything without a checked model", () => {
  const setting = { thresholds: { hold: 40, rollback: 80 }, observeOnly: false, hasModel: true };
  const answer = (concern, score, changes = {}, isTrusted = true) =>
    automaticAnswer(
      { concern },
      { score, mustHold: null, escalated: false, modelCall: { isTrusted } },
      { ...setting, ...changes },
    )?.answer;
  expect([answer(null, 0), answer(null, 50), answer(null, 90)]).toEqual(["once", undefined, "denied"]);
  expect([answer(null, 0, {}, false), answer(null, 90, {}, false)]).toEqual([undefined, "denied"]);
  expect([answer("address", 0), answer("secret", 0)]).toEqual([undefined, undefined]);
  expect([answer(null, 0, { hasModel: false }), answer(null, 99, { hasModel: false })]).toEqual([undefined, undefined]);
  expect([answer(null, 99, { observeOnly: true }), answer("address", 0, { observeOnly: true })]).toEqual([
    "once",
    undefined,
  ]);
});

test.each(["", "a.test:443", "https://a.test", "a.*.test", "10.0.0.0/33", "*."])(
  "a rule for %j is refused, as it could never match",
  (host) => expect(networkRuleSchema.safeParse(allow(host)).error?.message).toMatch(/a port goes in/),
);

test("a registry is for reading, unless a rule allows more", () => {
  const publish = (rules) => action(at("registry.test", 443), { rules, access: "write" });
  const policies = [[], [deny("*")], [{ ...allow("*"), access: "read" }], [allow("*")], [allow("registry.test")]];
  expect(policies.map(publish)).toEqual(["ask", "ask", "ask", "allow", "allow"]);
});

test("an approval or a rule covers a destructive act or a carried secret only if it names it", () => {
  const target = at("a.test", 443);
  const earlier = [{ allowed: true, reason: "", addresses: [], secrets: [], acts: ["database shop"] }];
  const drop = (database) => ({ access: "write", acts: [{ kind: "drop", database }] });
  expect(["shop", "other"].map((name) => action(target, { earlier, ...drop(name) }))).toEqual(["allow", "ask"]);
  const rules = [{ ...allow("a.test"), resets: ["shop"], secrets: ["$ONE"] }];
  expect(["shop", "shop_test"].map((name) => action(target, { rules, ...drop(name) }))).toEqual(["allow", "ask"]);
  expect(["$ONE", "$TWO"].map((name) => action(target, { rules, carried: [name] }))).toEqual(["allow", "ask"]);
});

test("a write that nobody answered does not end reading", () => {
  const earlier = [{ allowed: false, reason: "", addresses: [], secrets: [], access: "write" }];
  expect(["read", "write"].map((access) => action(at("registry.test", 443), { earlier, access }))).toEqual([
    "allow",
    "deny",
  ]);
});
