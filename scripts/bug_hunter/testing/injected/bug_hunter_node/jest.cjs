// Adds a reporter to jest's configuration once jest has read it, so `process.argv` is the user's.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const { announce, plan, report } = require("./channel.cjs");

let requireInJest;

class Reporter {
  onRunComplete(_contexts, results) {
    const { formatTestResults } = requireInJest("@jest/test-result");
    const { testResults } = formatTestResults({ ...results, coverageMap: null });
    // Details can hold the values of a test, which may be circular.
    const plain = (key, value) => (key === "failureDetails" ? [] : value);
    fs.writeFileSync(report, JSON.stringify({ testResults }, plain));
  }
}

function forFirstRun({ globalConfig }) {
  const reporters = [...(globalConfig.reporters ?? [["default", {}]]), [__filename, {}]];
  return { globalConfig: { ...globalConfig, reporters } };
}

function forSecondRun({ globalConfig, configs }) {
  const setup = require.resolve("./jest_setup.cjs");
  return {
    globalConfig: {
      ...globalConfig,
      ...{ collectCoverage: false, json: false, watch: false, watchAll: false, notify: false },
      ...{ outputFile: undefined, testResultsProcessor: undefined, shard: undefined },
      ...{ bail: 0, updateSnapshot: "none", forceExit: true },
      reporters: [[__filename, {}]],
      testSequencer: require.resolve("./sequencer.cjs"),
    },
    configs: configs.map((config) => ({
      ...config,
      setupFilesAfterEnv: [setup, ...config.setupFilesAfterEnv],
      transformIgnorePatterns: [...config.transformIgnorePatterns, "jest_setup\\.cjs$"],
    })),
  };
}

Reporter.attach = () => {
  const load = Module._load;
  Module._load = function (request, parent) {
    const loaded = load.apply(this, arguments);
    if (request !== "jest-config" || !/@jest[\\/]core/.test(parent?.filename)) return loaded;
    Module._load = load;
    requireInJest = Module.createRequire(parent.filename);
    const readConfigs = async (...args) => {
      const read = await loaded.readConfigs(...args);
      announce("jest");
      return { ...read, ...(plan ? forSecondRun : forFirstRun)(read) };
    };
    return { __esModule: true, ...loaded, readConfigs };
  };
};

module.exports = Reporter;
