// Runs in vitest's worker, before each test file of a second run.
import { runInThisContext } from "node:vm";
import { afterEach, beforeEach, expect } from "vitest";

// From version 5, vitest puts source maps into the code only for a debugger.
const inspector = globalThis.__vitest_worker__?.config.inspector;
if (inspector) inspector.openInMainProcess = true;

const coverage = runInThisContext('globalThis[Symbol.for("bug-hunter")]');
const tracer = coverage.forFile(expect.getState().testPath);

function titles(task) {
  return task && !task.filepath ? [...titles(task.suite), task.name] : [];
}

beforeEach(({ task }) => tracer.begin(titles(task).join(" ")));
afterEach(({ task }) => tracer.end(titles(task).join(" ")));
