"use strict";
// The project as a tree: folders, files, classes and functions. Only leaves have a curvature of
// their own; a branch has the highest within it, so that one hot function shows from the top.

const FEWEST_LINES = 3; // of a leaf's area, so that a one-liner can be seen
const RECORDS = new Map(DATA.records.map((record) => [record.id, record]));
const OMITTED = new Set(DATA.omitted);
const SINGULARITIES = new Set(DATA.singularities);
const FORMER_IDS = new Map(DATA.formerIds);
const NODES = new Map();
const LEAVES = [];
const ROOT = addNode(null, { id: "", name: DATA.project, kind: "project", children: [] });

function addNode(parent, node) {
  node.parent = parent;
  parent?.children.push(node);
  NODES.set(node.id, node);
  if (!node.children) LEAVES.push(node);
  return node;
}

function branch(parent, id, name, kind) {
  return NODES.get(id) ?? addNode(parent, { id, name, kind, children: [] });
}

function addFile([path, [own, ...functions]]) {
  const folder = path
    .split("/")
    .slice(0, -1)
    .reduce((parent, name) => branch(parent, `${parent.id}${name}/`, name, "folder"), ROOT);
  const leaf = (parent, id, name, [title, line, lines, curvature, callers, isAside]) =>
    addNode(parent, { id, name, title, path, line, lines, curvature, callers, isAside });
  if (!functions.length) return leaf(folder, path, own[0], own);

  const file = branch(folder, `${path}::`, own[0], "file");
  const rest = leaf(file, path, "(top level)", own);
  rest.title += " (top level)";
  for (const row of functions) {
    const dot = row[0].lastIndexOf(".");
    const owner = row[0].slice(0, dot);
    const parent = dot > 0 ? branch(file, `${path}::${owner}.`, owner, "class") : file;
    rest.lines -= leaf(parent, `${path}::${row[0]}`, row[0].slice(dot + 1), row).lines;
  }
}

/** Set each node's area and heat. What is left out of the map has no area. */
function weigh(node, withEverything) {
  if (!node.children) {
    const isShown = withEverything || !node.isAside || node.curvature >= DATA.levels.medium;
    node.area = isShown ? Math.max(node.lines, FEWEST_LINES) : 0;
    node.isSingular = SINGULARITIES.has(node.id);
    return;
  }
  node.area = node.curvature = 0;
  node.isSingular = false;
  for (const child of node.children) {
    weigh(child, withEverything);
    if (!child.area) continue;
    node.area += child.area;
    node.curvature = Math.max(node.curvature, child.curvature);
    node.isSingular ||= child.isSingular;
  }
}

const lineage = (node) => (node ? [...lineage(node.parent), node] : []);
const shownIn = (node) => node.children.filter((child) => child.area);
const leavesIn = (node) => (node.children ? shownIn(node).flatMap(leavesIn) : [node]);
const hottestFirst = (a, b) => b.curvature - a.curvature || b.area - a.area;
const addressOf = (node) => `#map/${encodeURIComponent(node.id)}`;
const marked = (node, name) => (node.isSingular ? `◆ ${name}` : name);
const placeOf = (node) => (node.children ? node.id.split("::")[0] : `${node.path}:${node.line}`);

const dotted = (text) => `.${text.replace(/[:/#.]+/g, ".").replace(/^\.|\.$/g, "")}`;

/** As `.path.file.py.name` and as `.path.file.name`, like `find_node` in inspection.py. */
function spellingsOf(id) {
  const [file, ...name] = id.split("::");
  const module = file.replace(/(\/__init__)?\.[^./]*$/, "");
  return [file, module].map((start) => dotted([start, ...name].join(".")));
}

/** The page knows neither the project's folder nor the reader's, so either path may be longer. */
const isSamePath = (typed, path) => `/${path}`.endsWith(`/${typed}`) || typed.endsWith(`/${path}`);

/** In each file of that name, the function that holds the line, or else the file's own code. */
function nodesAt(typed, line) {
  const files = DATA.files.filter(([path]) => isSamePath(typed, path));
  const distance = ([path]) => Math.abs(path.length - typed.length);
  return files
    .sort((a, b) => distance(a) - distance(b))
    .map(([path, [, ...functions]]) => {
      const around = functions.filter(([, start, lines]) => start <= line && line < start + lines);
      const [innermost] = around.sort((a, b) => a[2] - b[2]);
      return NODES.get(innermost ? `${path}::${innermost[0]}` : path);
    });
}

/** What `bug-hunter history` would take the text for, the surest first. */
function nodesCalled(written) {
  const text = written
    .replace(/\(\)$/, "")
    .replaceAll("\\", "/")
    .replace(/^(\.\.?\/)+/, "");
  const place = /^(.+):(\d+)$/.exec(text);
  const ending = dotted(text);
  const lower = ending.toLowerCase();
  const fits = (id) => spellingsOf(id).some((each) => each.endsWith(ending));
  const alike = LEAVES.filter((node) =>
    (node.spellings ??= spellingsOf(node.id.toLowerCase())).some((each) => each.endsWith(lower)),
  );
  const doubt = (node) => 2 * !fits(node.id) + (node.id === node.path);
  const tails = text.split("/").map((_, from, parts) => parts.slice(from).join("/"));
  return [
    text && NODES.get(text),
    place && nodesAt(place[1], Number(place[2])),
    alike.sort((a, b) => doubt(a) - doubt(b) || hottestFirst(a, b)),
    [...FORMER_IDS].map(([former, id]) => fits(former) && NODES.get(id)),
    tails.map((tail) => tail && NODES.get(tail)).find(Boolean), // of an absolute path
  ]
    .flat()
    .filter(Boolean);
}

/** After those called so come the nodes whose id holds every word, by how alike their name is. */
function search(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const tiers = [[], [], []];
  for (const node of NODES.values()) {
    node.key ??= node.id.toLowerCase();
    if (!words.every((word) => node.key.includes(word))) continue;
    const name = node.name.toLowerCase();
    tiers[name === words.at(-1) ? 0 : name.includes(words.at(-1)) ? 1 : 2].push(node);
  }
  const holding = tiers.flatMap((nodes) => nodes.sort(hottestFirst));
  return [...new Set([...nodesCalled(query), ...holding])];
}

DATA.files.forEach(addFile);
