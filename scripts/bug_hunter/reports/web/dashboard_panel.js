"use strict";
// The panel beside the map: what a branch holds, what is known of a leaf, or what a search found.

const MOST_HOTTEST = 8;
const MOST_LISTED = 200;
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const EVENT_NAMES = { downstream: "Failure downstream", move: "Moved" };

const moment = (at) => el("time", { dateTime: at }, MOMENT.format(new Date(at)));
const section = (title, ...content) => el("section", el("h3.label", title), content);

function heatOf(node) {
  const badge = el("span.heat", node.curvature.toFixed(2));
  const colours = heat(node.curvature);
  Object.assign(badge.style, { background: colours.fill, color: colours.ink });
  return badge;
}

function rows(nodes, { withPlace }) {
  const row = (node) => {
    const name =
      (withPlace && node.title) || (node.kind === "folder" ? `${node.name}/` : node.name);
    const text = el("span", marked(node, name), withPlace && el("small", placeOf(node)));
    return el("li", el("a.row", { href: addressOf(node) }, heatOf(node), text));
  };
  const more = nodes.length - MOST_LISTED;
  return [
    el("ul.plain", nodes.slice(0, MOST_LISTED).map(row)),
    more > 0 && el("small", `… and ${number(more)} more. A search narrows them down.`),
  ];
}

function searchPanel(found) {
  return section(plural(found.length, "result"), rows(found, { withPlace: true }));
}

function branchPanel(node) {
  const leaves = leavesIn(node).sort(hottestFirst);
  const hottest = leaves.slice(0, MOST_HOTTEST).filter((leaf) => leaf.curvature > 0);
  const inside = shownIn(node).sort(hottestFirst);
  const isDeep = inside.some((child) => child.children);
  return [
    el(
      "header",
      el("h2", node.name),
      el("small", `${capital(node.kind)} · ${plural(leaves.length, "node")}`),
    ),
    isDeep && hottest.length && section("Highest curvature", rows(hottest, { withPlace: true })),
    section("Inside", inside.length ? rows(inside, {}) : el("p.soft", "No code was found here.")),
  ];
}

function leafPanel(node) {
  const record = RECORDS.get(node.id);
  if (!record) {
    const why = OMITTED.has(node.id)
      ? "This page has no room for its record. Run `bug-hunter history` on it."
      : "No failure, fix or finding is on record here. Its curvature comes from its callers and its file's history.";
    return [leafHeader(node), el("p.soft", el("span", prose(why)))];
  }
  return [
    leafHeader(node, record.advice),
    record.evidence && evidenceOf(record),
    record.findings.length &&
      section("Findings", el("ul.plain.spaced", record.findings.map(findingOf))),
    section(
      "World line: its history",
      el("ol.plain.beads", record.events.map(eventOf)),
      record.truncated && el("small", "For older events, run bug-hunter history with --limit."),
    ),
  ];
}

function leafHeader(node, advice = []) {
  const { high, medium } = DATA.levels;
  const level = node.curvature >= high ? "High" : node.curvature >= medium ? "Medium" : "Low";
  const problem = Object.hasOwn(DATA.problems, node.path) && DATA.problems[node.path];
  return el(
    "header",
    el("h2", node.title),
    el("small", `${placeOf(node)}${node.callers ? ` · ${plural(node.callers, "caller")}` : ""}`),
    el(
      "p.standing",
      heatOf(node),
      el("b", node.isSingular ? "◆ Singularity" : `${level} curvature`),
    ),
    node.isSingular &&
      el("small", "Tests fail downstream of it and none in it: a likely hidden cause."),
    problem && el("small", `Not fully read: ${problem}`),
    advice.map(({ text }) => el("p.advice", el("b", "Advice: "), `${text}.`)),
  );
}

function evidenceOf({ id, evidence }) {
  const { tests, path, test_count: count } = evidence;
  const { suspect_line: suspect, changed_since_pass: since } = evidence;
  return [
    section(
      `Path from ${plural(count, "failing test")}`,
      el("ol.plain.beads.calls", path.length ? path.map(stepOf) : unknownPath(tests[0], id)),
      testsOf(tests, count),
    ),
    (evidence.reasons.length || evidence.edited_since || since?.diff.length) &&
      section(
        "Why it is suspected",
        evidence.edited_since &&
          el("p.advice", "Edited since these failures: run the tests again."),
        el("p", prose(evidence.reasons.join(" "))),
        since?.diff.length
          ? [el("small", "Changed since the tests last passed:"), diffOf(since.diff)]
          : suspect?.text && el("div.code", el("div", `${suspect.line}  ${suspect.text}`)),
      ),
  ];
}

function stepOf(id) {
  const node = NODES.get(id);
  return el("li", node ? el("a.mono", { href: addressOf(node), title: id }, node.title) : id);
}

function unknownPath(test, id) {
  return [stepOf(test.id), el("li.soft", "… by calls that are not on record"), stepOf(id)];
}

function testsOf(tests, count) {
  const test = ({ id, message, flaky }) =>
    el("li", el("span.mono", id), flaky && " (flaky)", el("small", message));
  return el(
    "details",
    el("summary", count > tests.length ? `What failed: the first ${tests.length}` : "What failed"),
    el("ul.plain.spaced", tests.map(test)),
  );
}

function diffOf(lines) {
  const kinds = { "+": "div.added", "-": "div.removed" };
  const indents = lines.map((line) => line.slice(1).search(/[^\s…]/));
  const margin = Math.min(...indents.filter((indent) => indent >= 0));
  const shown = (line, n) => (indents[n] < 0 ? line : `${line[0]} ${line.slice(1 + margin)}`);
  return el(
    "div.code",
    lines.map((line, n) => el(kinds[line[0]] ?? "div", shown(line, n))),
  );
}

function findingOf({ severity, type, description, state, isSettled, facts }) {
  return el(
    `li.finding.${severity}${isSettled ? ".settled" : ""}${state === "fixed" ? ".fixed" : ""}`,
    el(
      "p.standing",
      el("span.severity", capital(`${severity} ${type}`)),
      el("span.tag", capital(state)),
    ),
    el("p", prose(description)),
    el("small", facts.join(" · ")),
  );
}

function eventOf({ at, kind, summary, detail, diff }) {
  return el(
    `li.${kind}`,
    moment(at),
    el("b", EVENT_NAMES[kind] ?? capital(kind)),
    el("p", prose(summary)),
    el("small", prose(detail)),
    diff.length && el("details", el("summary", "The change"), diffOf(diff)),
  );
}
