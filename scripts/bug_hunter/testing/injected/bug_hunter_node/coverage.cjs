// Reads V8's block counters around each chosen test, and places the blocks in the project's files.
"use strict";
const { realpathSync } = require("node:fs");
const { plan, send } = require("./channel.cjs");
const { Script, mayBeOwn } = require("./source_maps.cjs");

let session;
const scripts = new Map();
const described = new Set(); // the functions, and the edges of their blocks, that were sent

/** A session with its own thread answers at once. */
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_error, result) => (answer = result));
  return answer;
}

function start() {
  session = new (require("node:inspector").Session)();
  session.connect();
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
}

/** Only V8 has the text that it ran, with the runner's transforms and wrappers. */
function scriptOf({ scriptId, url }) {
  if (!scripts.size) {
    ask("Debugger.enable");
    ask("Debugger.setSkipAllPauses", { skip: true });
  }
  if (!scripts.has(scriptId)) {
    const text = ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
    scripts.set(scriptId, Script.of(url, text));
  }
  return scripts.get(scriptId);
}

function isNew(key) {
  return !described.has(key) && described.add(key);
}

/** Taking the counts also resets them. */
function take(tests) {
  const { result } = ask("Profiler.takePreciseCoverage");
  if (!tests.length) return;
  const event = { kind: "covered", tests, functions: {}, places: {}, edges: [] };
  for (const covered of result.filter(({ url }) => mayBeOwn(url))) {
    const script = scriptOf(covered);
    for (const { ranges } of covered.functions) {
      const place = ranges.some(({ count }) => count) && script.functionAt(ranges[0]);
      if (!place) continue;
      const key = `${script.key}:${ranges[0].startOffset}`;
      event.functions[key] = ranges.map((each) => [each.startOffset, each.endOffset, each.count]);
      if (isNew(key)) event.places[key] = [place.file, place.line];
      for (const offset of event.functions[key].flatMap((range) => range.slice(0, 2))) {
        if (!isNew(`${key}:${offset}`)) continue;
        event.edges.push([key, offset, ...script.linesAround(offset, ranges[0].endOffset, place)]);
      }
    }
  }
  send(event);
}

/** A report in XML cannot hold control characters, and turns line breaks into spaces. */
function asReported(titles) {
  return titles.replace(/ > |\r\n|[\t\n\r]/g, " ").replace(/[\0-\x1f]/g, "");
}

/** Call it before the file's imports: V8 counts blocks only in code that it compiles later. */
exports.forFile = (file) => {
  if (!session) start();
  const planned = Object.entries(plan[realpathSync(file)] ?? {});
  const wanted = new Map(planned.map(([titles, id]) => [asReported(titles), id]));
  const idOf = (titles) => wanted.get(asReported(titles));
  const open = new Set();
  return {
    begin(titles) {
      if (!idOf(titles)) return;
      take([...open]);
      open.add(idOf(titles));
    },
    end(titles) {
      if (!open.has(idOf(titles))) return;
      take([...open]);
      open.delete(idOf(titles));
    },
  };
};
