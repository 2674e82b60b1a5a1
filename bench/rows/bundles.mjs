import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { withoutProfile } from "../harness/compare.mjs";

/** Everything that an entry exports, with its dependencies, for a browser. */
async function kilobytes(entry) {
  const { outputFiles: [{ contents }] } = await build({
    entryPoints: [fileURLToPath(import.meta.resolve(entry))],
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  return gzipSync(contents, { level: 9 }).length / 1000;
}

export const bundles = withoutProfile(async () => [{
  title: "Bundle, minified and gzipped",
  unit: "KB",
  samples: {
    core: [await kilobytes("@afford/chat-kit")],
    remote: [await kilobytes("@afford/chat-kit/remote")],
  },
  targets: [{ of: "core", atMost: 20 }, { of: "remote", atMost: 6 }],
}]);
