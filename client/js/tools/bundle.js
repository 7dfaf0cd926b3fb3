// bundle.js - makes dist/crier.min.js, the whole client for browsers in one file, from what tsc
// has written. This fails if the file has outgrown its limit.

import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { build } from "esbuild";
import { minify } from "terser";

const MAX_COMPRESSED_SIZE = 15 << 10;
const OUTPUT = "dist/crier.min.js";

const bundle = await build({
  entryPoints: ["dist/index.js"],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  sourcemap: "inline",
  write: false,
});

// A property is renamed only if its name is in camel case, which no name on the wire is, and if the
// public types do not mention it. Terser itself spares the names of JavaScript and the DOM.
const publicNames = ["client", "errors", "types"].flatMap((file) =>
  readFileSync(`dist/${file}.d.ts`, "utf8").match(/\w+/g),
);
const { code, map } = await minify(bundle.outputFiles[0].text, {
  module: true,
  ecma: 2020,
  compress: { passes: 2 },
  mangle: { properties: { regex: /[A-Z]/, reserved: publicNames } },
  format: { preamble: "/*! See crier.min.js.NOTICE.txt. */" },
  sourceMap: { content: "inline", url: "crier.min.js.map", includeSources: true },
});
writeFileSync(OUTPUT, code);
writeFileSync(`${OUTPUT}.map`, map);
writeFileSync(
  `${OUTPUT}.NOTICE.txt`,
  "crier.min.js contains @msgpack/msgpack, under these terms:\n\n" +
    readFileSync("node_modules/@msgpack/msgpack/LICENSE", "utf8"),
);

const size = brotliCompressSync(code).length;
console.log(
  `${OUTPUT}: ${size} bytes with Brotli, ${gzipSync(code, { level: 9 }).length} with gzip`,
);
if (size >= MAX_COMPRESSED_SIZE)
  throw new Error(`${OUTPUT} must stay under ${MAX_COMPRESSED_SIZE} bytes with Brotli`);
