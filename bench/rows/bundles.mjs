import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { withoutProfile } from "../harness/compare.mjs";

/** Everything that an entry exports, for a browser: with its dependencies, unless `packages` is "external". */
async function kilobytes(entry, packages = "bundle") {
  const { outputFiles: [{ contents }] } = await build({
    entryPoints: [fileURLToPath(import.meta.resolve(entry))],
    bundle: true,
    packages,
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
    "core, without dependencies": [await kilobytes("@afford/chat-kit", "external")],
    remote: [await kilobytes("@afford/chat-kit/remote")],
  },
}]);
