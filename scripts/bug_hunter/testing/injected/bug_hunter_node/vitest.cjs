// Adds a reporter to vitest. `--reporter` would replace those of the user's configuration.
"use strict";
const { createRequire } = require("node:module");
const { pathToFileURL } = require("node:url");
const { announce, plan, report, without } = require("./channel.cjs");

async function reporters(script) {
  const load = (name) => import(pathToFileURL(createRequire(script).resolve(name)));
  const main = await load("vitest/node");
  return main.JUnitReporter ? main : load("vitest/reporters");
}

function join(vitest, Reporter) {
  // It would print where it has written its report.
  const logger = Object.create(vitest.logger, { log: { value() {} } });
  const silent = Object.create(vitest, { logger: { value: logger } });
  const reporter = new Reporter({ outputFile: report });
  for (const name of ["onFinished", "onTestRunEnd"].filter((each) => reporter[each])) {
    const finish = reporter[name].bind(reporter);
    reporter[name] = (...args) => finish(...args).catch(() => {}); // never the user's error
  }
  vitest.reporters.push(reporter);
  if (plan) {
    vitest.config.sequence.sequencer = require("./sequencer.cjs");
    const setup = require.resolve("./vitest_setup.mjs");
    for (const { config } of vitest.projects) config.setupFiles = [setup, ...config.setupFiles];
  }
  return reporter.onInit(silent);
}

/** The first built-in reporter to start hands over the vitest that it serves. */
function intercept(exported) {
  let joined = false;
  for (const { prototype } of Object.values(exported.ReportersMap)) {
    const { onInit } = prototype;
    prototype.onInit = function (vitest) {
      const own = onInit?.call(this, vitest);
      if (joined) return own;
      joined = true;
      return Promise.all([own, join(vitest, exported.JUnitReporter)]);
    };
  }
}

exports.attach = (script) => {
  announce("vitest");
  if (plan) {
    const ours = /^(--(reporter|outputFile|coverage|bail|update|watch|run|ui)\b|-[uw]$)/;
    const valued = /^--(reporter|outputFile[\w.]*|bail|coverage\.(reporter|provider|\w+clude))$/;
    const options = ["--run", "--reporter=dot", "--coverage.enabled=false", "--bail=0"];
    process.argv = [...without(process.argv, ours, valued), ...options];
  }
  // This ends before vitest has read its configuration, for which it needs the same modules.
  reporters(script).then(intercept, () => {});
};
