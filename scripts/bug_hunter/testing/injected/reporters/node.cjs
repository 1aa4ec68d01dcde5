// A reporter for `node --test`, whose JUnit report does not say which file a test is in.
"use strict";
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { Report, describeError } = require("./report.cjs");

const CAUSES = { hookFailed: "setup", testTimeoutFailure: "hang", cancelledByParent: "setup" };
const NEVER_SETTLED = "Promise resolution is still pending";

module.exports = async function* (events) {
  const report = new Report();
  const printed = new Map();
  const open = []; // the test being reported, after those around it
  for await (const { type, data } of events) {
    const file = data?.file?.startsWith("file:") ? fileURLToPath(data.file) : resolve(data?.file ?? "");
    if (type === "test:stderr") printed.set(file, (printed.get(file) ?? "") + data.message);
    if (type === "test:start") open.splice(data.nesting, Infinity, { name: data.name, file });
    if (type !== "test:pass" && type !== "test:fail") continue;

    const around = open.slice(0, data.nesting);
    const home = around[0]?.file ?? file; // a helper in another file may declare a subtest
    const isFile = !around.length && resolve(data.name) === file;
    const titles = isFile ? [] : [...around.map((each) => each.name), data.name];
    const error = data.details?.error;
    const isGroup = isFile || data.details?.type === "suite";
    if (data.skip !== undefined || data.todo !== undefined) {
      report.add(home, titles, "skipped");
    } else if (!error) {
      if (!isGroup) report.add(home, titles, "passed");
    } else if (error.failureType !== "subtestsFailed") {
      const text = (isFile && printed.get(file)) || describeError(error.cause ?? error);
      const cause = text.includes(NEVER_SETTLED) ? "hang" : CAUSES[error.failureType];
      report.add(home, titles, "failed", text, cause ?? (isGroup ? "load" : undefined));
    }
  }
  yield report.toString();
};
