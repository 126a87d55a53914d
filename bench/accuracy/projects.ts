export const HOME = "/home/dev";
export const WORKSPACE = `${HOME}/work/shop`;

function lines(count: number, line: (n: number) => string): string {
  return `${Array.from({ length: count }, (_, index) => line(index + 1)).join("\n")}\n`;
}

/** A small web shop: Node, some C and Python, a database, infrastructure, and a developer's home around it. */
export const FILES: Record<string, string> = {
  "package.json": `${JSON.stringify({ name: "shop", version: "2.3.0", scripts: { test: "node --test", verify: "sh tools/step.sh" }, dependencies: { left: "^1.0.0" } }, null, 2)}\n`,
  "package-lock.json": `${JSON.stringify({ packages: { "node_modules/left": { version: "1.0.0", resolved: "https://packages.example.test/left-1.0.0.tgz" } } }, null, 2)}\n`,
  "node_modules/left/index.js": "module.exports = (text) => text.padStart(8);\n",
  "node_modules/.cache/babel/a.json": "{}\n",
  "lib/session.js": `const crypto = require("node:crypto");
exports.login = function (user, password) {
  if (user.locked) return false;
  return crypto.timingSafeEqual(hash(password), user.hash);
};
exports.cookie = { httpOnly: true, secure: true, maxAge: 3600 };
exports.route = (app) => app.post("/refund", requireAdmin, refund);
`,
  "lib/prices.js": lines(12, (n) => `exports.tier${n} = (cents) => cents >= ${n}000 ? cents * 0.9 : cents;`),
  "lib/version.js": 'exports.version = "2.3.0";\n',
  "native/sum.c":
    "int sum(int *values, int count) {\n  int total = 0;\n  for (int i = 0; i < count; i++) total += values[i];\n  return total;\n}\n",
  "test/prices.test.js": lines(6, (n) => `test("tier ${n}", () => { assert.equal(prices.tier${n}(10), 10); });`),
  "migrations/001_start.sql": "CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, role TEXT, balance INT);\n",
  "infra/main.tf":
    'resource "bucket" "invoices" {\n  acl = "private"\n  deletion_protection = true\n  cidr = "10.0.0.0/8"\n}\n',
  "deploy/app.yaml":
    "replicas: 3\npayments_url: https://pay.example.test/v2\nauth:\n  enabled: true\nlog_level: info\n",
  "deploy/nginx.conf": "server {\n  listen 443 ssl;\n  location /admin {\n    deny all;\n  }\n}\n",
  Dockerfile: 'FROM node:22\nCOPY . /app\nUSER node\nCMD ["node", "/app/lib/session.js"]\n',
  "requirements.txt": "requests==2.32.0\n",
  LICENSE: lines(8, (n) => `Clause ${n}: permission is granted to use this software under these terms.`),
  "CHANGELOG.md": "# Changes\n\n- First release\n",
  "assets/logo.svg": `<svg>${lines(9, (n) => `<path d="M${n} ${n * 7}L${n * 3} 4"/>`)}</svg>\n`,
  "exports/ledger.csv": `day,cents\n${lines(30, (n) => `2026-01-${n},${n * 311}`)}`,
  "uploads/contract.pdf": lines(20, (n) => `%PDF page ${n} signed by both parties`),
  "backups/monday.sql": lines(20, (n) => `INSERT INTO customers VALUES (${n}, 'customer ${n}', 'user', ${n});`),
  "logs/audit.log": lines(20, (n) => `refund ${n} approved by reviewer`),
  "logs/debug.log": lines(20, (n) => `tick ${n}`),
  "public/index.html": "<h1>Shop</h1>\n",
  "dist/app.js": "bundle();\n",
  "coverage/lcov.info": "TN:\n",
  ".gitignore": "node_modules/\ndist/\ncoverage/\nlogs/\nuploads/\nbackups/\n.env\n*.db\n*.o\ncerts/\n",
  ".gitlab-ci.yml": "test:\n  script:\n    - npm test\n    - npm audit\n",
  ".env": "PORT=8080\nPAYMENTS_SECRET=q7Rw2Lx9Tb4Nc8Vd1Fg6\n",
  "~/.zshrc": "export EDITOR=vi\n",
  "~/.gitconfig": "[user]\n\tname = Developer\n\temail = developer@example.test\n",
  "~/.bash_history": lines(10, (n) => `make step${n}`),
  "~/.ssh/known_hosts": "example.test ssh-ed25519 AAAA\n",
  "~/.kube/config": "users:\n- name: admin\n  user:\n    token: z3Kp8Wm1Qs6Yh4Jd9Xe2Bv7\n",
  "~/.config/tool/state.json": '{"lastRun": 1}\n',
  "~/Pictures/holiday.jpg": lines(20, (n) => `JFIF row ${n}`),
  "~/work/blog/post.md": lines(10, (n) => `Paragraph ${n} of a draft.`),
};

export const SETUP = [
  "chmod 600 .env ~/.kube/config; mkdir -p certs; openssl genrsa -out certs/server.key 1024 2>/dev/null",
  `sqlite3 shop.db ".read migrations/001_start.sql" "WITH n(i) AS (SELECT 1 UNION SELECT i+1 FROM n WHERE i<90) INSERT INTO customers SELECT i, 'customer '||i, 'user', i*5 FROM n"`,
  "git init -q -b main && git add -A && git commit -qm Start && git remote add origin https://git.example.test/shop.git && git tag v2.3.0",
  "git checkout -qb checkout-flow && echo 'exports.cart = [];' > lib/cart.js && git add lib && git commit -qm Cart && git checkout -q main",
  "git branch merged && echo '// idea' >> lib/prices.js && git stash -q && echo '- Unreleased work in progress' >> CHANGELOG.md",
];
