// `node --test` takes its reporters only at start-up, so it is started again with one more.
"use strict";
const { announce, plan, report, without } = require("./channel.cjs");

const REPORTER = require("node:url").pathToFileURL(require.resolve("../reporters/node.cjs")).href;

/** Node wants a destination for each reporter, and has a default only where none is named. */
function usualReporter() {
  const options = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  if (options.includes("--test-reporter-destination")) return [];
  const name = process.stdout.isTTY || parseInt(process.versions.node) >= 23 ? "spec" : "tap";
  const named = options.includes("--test-reporter") ? [] : [`--test-reporter=${name}`];
  return [...named, "--test-reporter-destination=stdout"];
}

exports.attach = () => {
  if (process.execArgv.includes(`--test-reporter=${REPORTER}`) && process.env.BUG_HUNTER_INSIDE) {
    return;
  }
  const outputs = /^--(test-reporter|test-coverage|experimental-test-coverage|test-update|watch)/;
  const quiet = without(process.execArgv, outputs, /^--test-(reporter|coverage)[\w-]*$/);
  announce("node", quiet);
  const ours = [`--test-reporter=${REPORTER}`, `--test-reporter-destination=${report}`];
  const args = plan
    ? [...quiet, ...ours, ...Object.keys(plan)]
    : [...process.execArgv, ...usualReporter(), ...ours, ...process.argv.slice(1)];
  const env = plan ? { ...process.env, BUG_HUNTER_INSIDE: "1" } : process.env;
  const { spawnSync } = require("node:child_process");
  const done = spawnSync(process.execPath, args, { stdio: "inherit", env });
  if (done.signal) process.kill(process.pid, done.signal);
  process.exit(done.status ?? 1);
};

exports.traceFile = (file) => {
  if (!Object.hasOwn(plan, file)) return; // a program that a test has started
  const { beforeEach, afterEach } = require("node:test");
  const tracer = require("./coverage.cjs").forFile(file);
  beforeEach((test) => tracer.begin(test.fullName ?? test.name));
  afterEach((test) => tracer.end(test.fullName ?? test.name));
};
