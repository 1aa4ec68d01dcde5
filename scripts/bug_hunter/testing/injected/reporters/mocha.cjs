"use strict";
const { Report, describeError } = require("./report.cjs");

module.exports = function (runner) {
  const report = new Report();
  const add = (test, ...rest) =>
    report.add(test.file ?? test.parent?.file ?? "", test.titlePath(), ...rest);
  runner.on("pass", (test) => add(test, "passed"));
  runner.on("pending", (test) => add(test, "skipped"));
  runner.on("fail", (failed, error) => {
    const isHook = failed.type === "hook";
    const test = (isHook && failed.ctx?.currentTest) || failed;
    add(test, "failed", describeError(error), isHook ? "setup" : undefined);
  });
  runner.once("end", () => report.save());
};
