// The command of the npm package: it runs the binary in this platform's package.

import { spawn } from "node:child_process";
import process from "node:process";

declare const require: {
  (path: "../package.json"): { version: string; optionalDependencies: Record<string, string> };
  resolve(path: string): string;
};

const windows = process.platform === "win32";

function fail(message: string): never {
  console.error(`tabproof: ${message}`);
  return process.exit(2);
}

function findBinary(): string {
  const system = `${process.platform}-${process.arch}`;
  const name = `@tabproof/${system}`;
  try {
    return require.resolve(`${name}/bin/tabproof${windows ? ".exe" : ""}`);
  } catch {
    const { version, optionalDependencies } = require("../package.json");
    if (!(name in optionalDependencies))
      fail(`this release has no binary for ${system}; build one from source with Go`);
    return fail(
      `the package ${name}@${version}, which holds the binary, is not installed. Install tabproof again on this ` +
        "machine, without --omit=optional; a node_modules folder that was copied from another system lacks it too",
    );
  }
}

const binary = findBinary();

// SIGKILL cannot be passed on. So the binary gets a pipe as descriptor 3, which closes however we end,
// and it ends with that. On Windows the system ends it with us.
const child = spawn(binary, process.argv.slice(2), {
  stdio: windows ? ["inherit", "inherit", "inherit"] : ["inherit", "inherit", "inherit", "pipe"],
  env: windows ? process.env : { ...process.env, TABPROOF_LAUNCHER_PIPE: "1" },
});

for (const signal of windows ? ["SIGINT"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
  // On Windows the binary gets Ctrl+C from the console, and kill would end it before it has saved the logins.
  process.on(signal, () => windows || child.kill(signal));
}

child.on("error", (error) => fail(`cannot run ${binary} (${error.message}); install tabproof again`));
child.on("exit", (status, signal) => {
  if (signal) {
    // End by the same signal, so that a shell reports it as it would for the binary.
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  process.exit(status ?? 1);
});
