// Runs in jest's sandbox, before each test file of a second run.
"use strict";
const { beforeEach, afterEach, expect } = require("@jest/globals");

const coverage = require("vm").runInThisContext('globalThis[Symbol.for("bug-hunter")]');
const tracer = coverage.forFile(expect.getState().testPath);
beforeEach(() => tracer.begin(expect.getState().currentTestName));
afterEach(() => tracer.end(expect.getState().currentTestName));
