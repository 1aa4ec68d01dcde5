"use strict";
const { fileURLToPath } = require("node:url");
const { Report, describeError } = require("./report.cjs");

const STATUSES = { passed: "passed", failed: "failed" };

module.exports = class {
  report = new Report();
  suites = [];

  add(result, titles, status, cause) {
    const name = result.filename ?? "";
    const file = name.startsWith("file:") ? fileURLToPath(name) : name;
    const text = result.failedExpectations.map(describeError).join("\n");
    this.report.add(file, titles, status, text, cause);
  }

  suiteStarted(suite) {
    this.suites.push(suite.description);
  }

  specDone(spec) {
    this.add(spec, [...this.suites, spec.description], STATUSES[spec.status] ?? "skipped");
  }

  suiteDone(suite) {
    if (suite.failedExpectations.length) this.add(suite, this.suites, "failed", "setup");
    this.suites.pop();
  }

  jasmineDone(run) {
    if (run.failedExpectations.length) this.add(run, ["top level"], "failed", "setup");
    this.report.save();
  }
};
