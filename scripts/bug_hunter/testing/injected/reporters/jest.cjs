"use strict";
const { Report } = require("./report.cjs");

module.exports = class {
  constructor() {
    // A test that parses process.argv, as those of command-line tools do, must not find our words.
    const own = process.env.BUG_HUNTER_ARGUMENTS;
    if (own) process.argv.splice(2, Infinity, ...JSON.parse(own));
  }

  onRunComplete(_contexts, run) {
    const report = new Report();
    for (const file of run.testResults) {
      for (const test of file.testResults) {
        const titles = [...test.ancestorTitles, test.title];
        report.add(file.testFilePath, titles, test.status, test.failureMessages.join("\n"));
      }
      if (file.testExecError) {
        const cause = file.testResults.length ? "setup" : "load";
        report.add(file.testFilePath, [], "failed", file.failureMessage ?? "", cause);
      }
    }
    report.save();
  }
};
