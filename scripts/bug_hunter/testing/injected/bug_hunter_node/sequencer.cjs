// The test files of a second run, in the form of a sequencer for jest or vitest.
"use strict";
const { isPlanned } = require("./channel.cjs");

const pathOf = (test) => test.path ?? test.moduleId ?? test[1];

module.exports = class Sequencer {
  sort(tests) {
    const planned = tests.filter((test) => isPlanned(pathOf(test)));
    return planned.sort((one, other) => (pathOf(one) < pathOf(other) ? -1 : 1));
  }
  shard(tests) {
    return tests;
  }
  allFailedTests(tests) {
    return tests;
  }
  cacheResults() {}
};
