// Loaded through NODE_OPTIONS into every Node process of a test command. It attaches to a runner.
"use strict";

function attach() {
  const fs = require("node:fs");
  const { plan, settings } = require("./channel.cjs");
  if (plan) globalThis[Symbol.for("bug-hunter")] = require("./coverage.cjs");
  if (!require("node:worker_threads").isMainThread) return;
  const script = fs.existsSync(process.argv[1] ?? "") ? fs.realpathSync(process.argv[1]) : "";
  if (process.env.NODE_TEST_CONTEXT && plan) require("./node_test.cjs").traceFile(script);
  else if (process.execArgv.includes("--test")) require("./node_test.cjs").attach();
  else if (/[\\/]vitest[\\/]vitest\.mjs$/.test(script)) require("./vitest.cjs").attach(script);
  else {
    require("./jest.cjs").attach(); // Other programs, such as react-scripts, have jest in them.
    if (!plan && process.platform !== "win32") surviveScripts(settings);
  }
}

/** A script such as `NODE_OPTIONS=--experimental-vm-modules jest` would drop this preload. */
function surviveScripts({ folder, preload }) {
  const fs = require("node:fs");
  const shims = `${folder}/node-${process.version}`;
  if ((process.env.PATH ?? "").includes(shims)) return;
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const lines = [
    "#!/bin/sh",
    `ours=${quoted(preload)}`,
    'case "$NODE_OPTIONS" in *"$ours"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $ours" ;; esac',
    `exec ${quoted(process.execPath)} "$@"\n`,
  ];
  if (fs.mkdirSync(shims, { recursive: true })) {
    fs.writeFileSync(`${shims}/new`, lines.join("\n"), { mode: 0o755 });
    fs.renameSync(`${shims}/new`, `${shims}/node`);
  }
  process.env.PATH = `${shims}:${process.env.PATH}`;
}

// A daemon that the command left behind may start processes when the folder is gone.
const wanted = process.env.BUG_HUNTER_RECORDER;
if (wanted && require("node:fs").existsSync(JSON.parse(wanted).folder)) attach();
