// The package as a user gets it: packed, installed in an empty folder, and used as the docs say.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { after, test } from "node:test";
import { build } from "esbuild";
import { Broker, BUILD, PATROL, Program, SOURCE } from "../tools/programs.js";
import { startBroker } from "./support.js";

/** The docs use this address, and the tests put a free one in its place. */
const DOCUMENTED_URL = "ws://127.0.0.1:7478";

const folder = mkdtempSync(join(tmpdir(), "crier-test-"));
after(() => rmSync(folder, { recursive: true }));
Object.assign(process.env, { npm_config_prefer_offline: "true", npm_config_audit: "false" });

async function run(path, args, options) {
  const program = new Program(path, args, options);
  assert.equal(await program.exited, 0, program.output);
  return program.output;
}

const packed = await run("npm", ["pack", "--silent", "--pack-destination", folder]);
const tarball = join(folder, packed.trim());
writeFileSync(join(folder, "package.json"), '{"type": "module"}');
await run("npm", ["install", tarball], { cwd: folder });

const readme = readFileSync("README.md", "utf8");
const examplesIn = (language) =>
  [...readme.matchAll(new RegExp("```" + language + "\n(.*?)```", "gs"))].map(([, code]) => code);

test("the README's ten lines exchange a score and a gameover with crier-patrol", async (t) => {
  const broker = await startBroker(t);
  const [code] = examplesIn("js");
  assert.ok(code.trim().split("\n").length <= 10);
  writeFileSync(join(folder, "rival.js"), code.replace(DOCUMENTED_URL, broker.url));

  const game = new Program(PATROL, [
    "--server",
    broker.tcpAddress,
    ..."--name ann --bot --headless --seed 3".split(" "),
  ]);
  t.after(() => game.stop());
  const printed = await run(process.execPath, ["rival.js"], { cwd: folder });
  assert.match(printed, /ann\/score \d+\n(.*\n)*.*ann\/gameover \d+ caught\n$/);
  await game.printed(/bob score 7\n(.*\n)*.*bob gameover 7 quit\n/);
});

test("the README's TypeScript compiles against the installed types", async () => {
  const files = examplesIn("ts").map((code, i) => {
    writeFileSync(join(folder, `example${i}.ts`), code);
    return `example${i}.ts`;
  });
  assert.ok(files.length > 0);
  const flags = "--strict --noEmit --module nodenext --target es2022".split(" ");
  await run(resolve("node_modules/.bin/tsc"), [...flags, ...files], { cwd: folder });
});

test("a bundler for browsers takes the one small file", async () => {
  const stdin = { contents: 'export * from "crier"', resolveDir: folder };
  const { metafile } = await build({ stdin, bundle: true, write: false, metafile: true });
  assert.deepEqual(
    Object.keys(metafile.inputs).map((path) => path.split("/").at(-1)),
    ["crier.min.js", "<stdin>"],
  );
});

test("the examples of crier-js(7) do what that page shows", async () => {
  const portHolder = await new Broker().start();
  await portHolder.stop();
  const page = readFileSync(join(SOURCE, "man/crier-js.7"), "utf8")
    .replaceAll(DOCUMENTED_URL, portHolder.url)
    .replace("127.0.0.1:7477", '"$CRIER_SERVER"')
    .replace("~/crier/build/js/crier-*.tgz", tarball);
  writeFileSync(join(folder, "page.7"), page);

  const env = { ...process.env, TUTORIAL: relative(SOURCE, join(folder, "page.7")) };
  const printed = await run(join(SOURCE, "tests/client/examples/tutorial"), [], {
    cwd: BUILD,
    env,
  });
  assert.match(printed, /passed, 0 failed/);
});
