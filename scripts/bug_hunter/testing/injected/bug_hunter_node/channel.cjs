// What bug-hunter asks of this process, and the events sent back. See channel.py for the format.
"use strict";
const fs = require("node:fs");
const path = require("node:path");

const VARIABLE = "BUG_HUNTER_RECORDER";
const settings = JSON.parse(process.env[VARIABLE]);
// Bound now: tests replace these.
const { appendFileSync } = fs;
const { stringify } = JSON;

const planFile = path.join(settings.folder, "plan.json");
/** In a second run: for each test file, the ids of the tests to trace, by their titles. */
const plan = fs.existsSync(planFile) ? JSON.parse(fs.readFileSync(planFile, "utf8")) : null;

const stem = `${Date.now()}000000-${process.pid}-${Math.random().toString(36).slice(2)}`;
let offset = 0;

function send(event) {
  const name = `${stem}.events`;
  const data = Buffer.from(stringify([event]));
  const hash = require("node:crypto").createHash("shake128", { outputLength: data.length });
  const pad = hash.update(`${settings.key}/${name}/${offset}`).digest();
  const record = Buffer.alloc(4 + data.length);
  record.writeUInt32LE(data.length);
  for (let at = 0; at < data.length; at++) record[4 + at] = data[at] ^ pad[at];
  appendFileSync(path.join(settings.folder, name), record);
  offset += record.length;
}

/** A runner that a test starts is not ours to record. */
function withdraw(env) {
  delete env[VARIABLE];
  const options = (env.NODE_OPTIONS ?? "").split(settings.preload).join("").trim();
  if (options) env.NODE_OPTIONS = options;
  else delete env.NODE_OPTIONS;
  const folders = (env.PATH ?? "").split(path.delimiter);
  env.PATH = folders.filter((each) => !each.startsWith(settings.folder)).join(path.delimiter);
}

const report = path.join(settings.folder, `${stem}.report`);

/** Says that a runner has started here, and how to start it again. */
function announce(runner, args = [...process.execArgv, ...process.argv.slice(1)]) {
  if (!plan) withdraw(process.env); // The workers of a second run need the preload.
  const command = [process.execPath, ...args];
  send({ kind: "launch", runner, command, cwd: process.cwd(), env: process.env, report });
}

function isPlanned(file) {
  return Object.hasOwn(plan, fs.realpathSync(file));
}

/** `args` without the options that match `names`. Those in `valued` may take the next word. */
function without(args, names, valued) {
  return args.filter((word, at) => !names.test(word) && !valued.test(args[at - 1] ?? ""));
}

module.exports = { announce, isPlanned, plan, report, send, settings, without };
