// What our reporters share. They all write the part of `jest --json` that bug-hunter reads.
"use strict";

class Report {
  constructor() {
    this.files = new Map();
  }

  // `titles` are those of the suites, then the test's own. None means the file as a whole.
  add(name, titles, status, message = "", cause = undefined) {
    if (!this.files.has(name)) this.files.set(name, { name, assertionResults: [] });
    this.files.get(name).assertionResults.push({
      ancestorTitles: titles.slice(0, -1),
      title: titles[titles.length - 1] ?? "",
      status,
      failureMessages: [message],
      cause,
    });
  }

  toString() {
    return JSON.stringify({ testResults: [...this.files.values()] });
  }

  save() {
    require("node:fs").writeFileSync(process.env.BUG_HUNTER_REPORT, this.toString());
  }
}

function describeError(error) {
  if (typeof error?.stack !== "string") return String(error?.message ?? error);
  return error.stack.includes(error.message) ? error.stack : `${error.message}\n${error.stack}`;
}

module.exports = { Report, describeError };
