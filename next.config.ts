import type { NextConfig } from "next";

const config: NextConfig = {
  output: "standalone",
  poweredByHeader: false,
  // It would hold back streams, and costs more than it saves on loopback. A reverse proxy can compress.
  compress: false,
  images: { unoptimized: true },
  // The type checker is a step of its own.
  typescript: { ignoreBuildErrors: true },
  serverExternalPackages: ["graphile-worker", "prom-client"],
  outputFileTracingExcludes: { "*": ["node_modules/sharp/**", "node_modules/@img/**", "node_modules/typescript/**"] },
  // Pages load when they are first asked for, so that a start-up does not keep the first commands waiting.
  experimental: { preloadEntriesOnStart: false },
  turbopack: { rules: { "*.md": { type: "text" } } },
};

export default config;
