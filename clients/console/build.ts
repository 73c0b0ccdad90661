// Builds the bundle that the gateway serves: `node build.ts [FOLDER]`.
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const here = import.meta.dirname;
const served = join(here, "../python/turnwire/gateway/static");
const outdir = resolve(process.argv[2] ?? served);

const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: { console: "src/main.tsx" },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox128", "safari17.5"],
  tsconfig: "tsconfig.json",
  // An alias is resolved from this folder, so the generated protos get no second runtime.
  alias: { "@bufbuild/protobuf": "@bufbuild/protobuf" },
  legalComments: "none",
  metafile: true,
  write: false,
});

async function notice(name: string): Promise<string> {
  const read = (file: string) => readFile(join(here, "node_modules", name, file), "utf8");
  const { version, license } = JSON.parse(await read("package.json"));
  const heading = `${name} ${version}: ${license}`;
  // Some packages ship no licence file, and put their notice at the top of each source file.
  const text = await read("LICENSE").catch(async () => {
    const source = await read("dist/esm/index.js");
    return /^(\/\/.*\n)+/.exec(source)?.[0].replaceAll(/^\/\/ ?/gm, "") ?? "";
  });
  return `${heading}\n${"=".repeat(heading.length)}\n\n${text.trim()}\n`;
}

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [],
);
const notices = await Promise.all([...new Set(packages)].toSorted().map(notice));

if (outdir === served) await rm(served, { recursive: true, force: true });
await cp(join(here, "public"), outdir, { recursive: true });
await Promise.all(outputFiles.map((file) => writeFile(file.path, file.contents)));
await writeFile(join(outdir, "licenses.txt"), notices.join("\n"));
