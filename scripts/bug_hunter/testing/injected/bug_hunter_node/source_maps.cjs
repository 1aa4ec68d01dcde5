// From an offset in the text that V8 ran to a line of one of the project's files.
"use strict";
const { existsSync, readFileSync, realpathSync } = require("node:fs");
const { SourceMap } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { settings } = require("./channel.cjs");

const ROOT = realpathSync(settings.root) + path.sep;
const MAP_COMMENT = "//# sourceMappingURL=";
// What a transform writes for each export. It runs on every use of the name.
const EXPORT_GETTER =
  /^(get\s*\(\)|function\s*(get)?\s*\(\)|\(\)\s*=>)[\s{]*(try\s*\{\s*)?(return\s)?[\w$.]+[\s;}]*(catch[\s{}]*)?$/;
// Without its map, the lines of a built file mean nothing.
const EMPTY_MAP = { findEntry: () => ({}) };
const BETWEEN_STATEMENTS = /[\s{};]/;

function pathOf(url) {
  return url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/, "");
}

function mayBeOwn(url) {
  const isFile = url.startsWith("file:") || path.isAbsolute(url);
  return isFile && !url.includes("node_modules") && !url.includes("bug_hunter/testing/injected");
}

function ownFile(file) {
  const real = existsSync(file) ? realpathSync(file) : "";
  const isOwn = real.startsWith(ROOT) && !real.includes("node_modules", ROOT.length);
  return isOwn ? real.slice(ROOT.length).replaceAll(path.sep, "/") : "";
}

/** The script's source map, and the folder that its sources are named from. */
function readMap(file, text) {
  const at = text.lastIndexOf(MAP_COMMENT);
  if (at < 0) return text.includes("__vite_ssr_exports__") ? [EMPTY_MAP] : [];
  const [address] = text.slice(at + MAP_COMMENT.length).split(/\s/, 1);
  const isInline = address.startsWith("data:");
  const home = isInline ? file : path.resolve(path.dirname(file), address);
  try {
    const json = isInline ? Buffer.from(address.split(",")[1], "base64") : readFileSync(home);
    const payload = JSON.parse(json);
    return [new SourceMap(payload), path.resolve(path.dirname(home), payload.sourceRoot ?? "")];
  } catch {
    return [EMPTY_MAP];
  }
}

const known = new Map();

class Script {
  /** jest compiles a module anew for each test file. */
  static of(url, text) {
    const key = `${url}:${text.length}`;
    if (!known.has(key)) known.set(key, new Script(key, pathOf(url), text));
    return known.get(key);
  }

  constructor(key, file, text) {
    Object.assign(this, { key, file, text, functions: new Map(), files: new Map() });
    [this.map, this.folder] = readMap(file, text);
    this.starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  }

  /** Null for code that a transform added, or that comes from outside the project. */
  placeOf(offset) {
    let row = 0;
    for (let step = 1 << 24; step; step >>= 1) if (this.starts[row + step] <= offset) row += step;
    if (!this.map) return this.inProject(this.file, row);
    const entry = this.map.findEntry(row, offset - this.starts[row]);
    if (entry.generatedLine !== row || !entry.originalSource) return null;
    return this.inProject(pathOf(entry.originalSource), entry.originalLine);
  }

  inProject(source, row) {
    if (!this.files.has(source)) {
      // Some transforms name the script's own source from the project's root.
      const meant = this.file.endsWith(path.join(path.sep, source)) ? this.file : source;
      this.files.set(source, ownFile(path.resolve(this.folder ?? "", meant)));
    }
    const file = this.files.get(source);
    return file ? { file, line: row + 1 } : null;
  }

  functionAt({ startOffset, endOffset }) {
    if (!this.functions.has(startOffset)) {
      const code = this.text.slice(startOffset, endOffset);
      const isModule = !startOffset || code.includes(MAP_COMMENT) || endOffset >= this.text.length;
      const isAdded = isModule || (this.map && code.length < 200 && EXPORT_GETTER.test(code));
      const inside = startOffset + Math.max(0, code.indexOf("("));
      const place = isAdded ? null : (this.placeOf(inside) ?? this.placeOf(startOffset));
      this.functions.set(startOffset, place);
    }
    return this.functions.get(startOffset);
  }

  /** The line of the last code before an offset, and of the first after it, or 0 past `end`. */
  linesAround(offset, end, fallback) {
    let [before, after] = [offset - 1, offset];
    while (BETWEEN_STATEMENTS.test(this.text.charAt(before))) before--;
    while (BETWEEN_STATEMENTS.test(this.text.charAt(after))) after++;
    return [before, after].map((each) => (each < end ? (this.placeOf(each) ?? fallback).line : 0));
  }
}

module.exports = { Script, mayBeOwn };
