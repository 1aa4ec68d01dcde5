"use strict";
// The list of findings: filters, search, pages and keys.

const PAGE = 50;
const SECTIONS = ["proven", "accepted", "disputed", "preexisting", "rejected"];
const ONLY_WITH_TESTS = ["proven", "preexisting"];
const FACETS = {
  section: SECTIONS.filter((name) => DATA.wasTested || !ONLY_WITH_TESTS.includes(name)),
  severity: ["critical", "major", "minor"],
  type: ["security", "concurrency", "performance", "logic"],
};
const boxes = (facet) => [...byId(facet).querySelectorAll("input")];
let matches = [];

function prepare() {
  const ranks = Object.fromEntries(SECTIONS.map((name) => [name, 0]));
  for (const finding of DATA.findings) {
    finding.rank = ++ranks[finding.section];
    finding.reviewers = [...new Set(finding.evidence.map((each) => each.reviewer))];
  }
  for (const [facet, values] of Object.entries(FACETS)) {
    byId(facet).append(...values.map((value) => choice(facet, value)));
  }
  const reviewers = new Set(DATA.findings.flatMap((finding) => finding.reviewers));
  for (const name of [...reviewers].sort()) {
    byId("reviewer").append(el("option", { value: name }, name));
  }
  byId("findings").hidden = false;
}

const nameOf = (value) => (DATA.wasTested && value === "accepted" ? "Unproven" : capital(value));

function choice(facet, value) {
  return el(
    "label.choice",
    el("input", { type: "checkbox", value, checked: value !== "rejected" }),
    el(facet === "severity" ? `span.severity.${value}` : "span", nameOf(value)),
    el("span.count"),
  );
}

function wordsOf(finding) {
  finding.words ??= [
    finding.id,
    finding.place,
    finding.proof?.blocks.map((block) => block.name),
    finding.code.map(([, text, isMarked]) => (isMarked ? text : "")),
    finding.evidence.map((each) => [each.reviewer, each.rule, each.description]),
  ]
    .flat(2)
    .join(" ")
    .toLowerCase();
  return finding.words;
}

function searched() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const reviewer = byId("reviewer").value;
  return DATA.findings.filter(
    (finding) =>
      (!reviewer || finding.reviewers.includes(reviewer)) &&
      words.every((word) => wordsOf(finding).includes(word)),
  );
}

function refresh() {
  const found = searched();
  const ticked = Object.keys(FACETS).map((facet) => [
    facet,
    boxes(facet)
      .filter((box) => box.checked)
      .map((box) => box.value),
  ]);
  const passing = (except) =>
    found.filter((each) =>
      ticked.every(([name, on]) => name === except || on.includes(each[name])),
    );
  for (const facet of Object.keys(FACETS)) countChoices(facet, passing(facet));
  matches = passing();
  fill(byId("count"), `${number(matches.length)} of ${plural(DATA.findings.length, "finding")}`);
  const nothing = DATA.findings.length
    ? "No finding matches the filters."
    : "Nothing was reported.";
  fill(byId("cards"), !matches.length && el("p.panel.empty", nothing));
  showMore();
}

/** Beside each choice: what it shows, or would show if it were ticked. */
function countChoices(facet, findings) {
  for (const box of boxes(facet)) {
    const count = findings.filter((finding) => finding[facet] === box.value).length;
    fill(box.parentNode.lastChild, number(count));
  }
}

const cards = () => [...byId("cards").querySelectorAll(".card")];

/** Once findings were put to a test, each section has a heading above its first card. */
function headingAt(index) {
  const { section } = matches[index];
  if (!DATA.wasTested || section === matches[index - 1]?.section) return [];
  const note = section === "preexisting" && el("span.soft", DATA.preexisting);
  return [el("h2.section", nameOf(section), " ", note)];
}

function showMore() {
  const from = cards().length;
  const added = matches.slice(from, from + PAGE).map(card);
  added.forEach((each, index) => byId("cards").append(...headingAt(from + index), each));
  const left = matches.length - from - added.length;
  byId("more").hidden = !left;
  fill(byId("more"), `Show ${Math.min(left, PAGE)} more of ${number(left)}`);
  return added;
}

function goTo(target) {
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "nearest" });
}

function step(by) {
  const next = cards().indexOf(document.activeElement.closest(".card")) + by;
  goTo(cards()[next] ?? (by > 0 ? showMore()[0] : null));
}

/** A link such as report.html#BUG-007 shows that finding, whatever hides it. */
function followLink() {
  const finding = DATA.findings.find((each) => `#${encodeURIComponent(each.id)}` === location.hash);
  if (!finding) return;
  if (!cards()[matches.indexOf(finding)]) {
    for (const box of Object.keys(FACETS).flatMap(boxes)) box.checked = true;
    byId("reviewer").value = "";
    byId("search").value = finding.id;
    refresh();
  }
  goTo(cards()[matches.indexOf(finding)]);
}

prepare();
refresh();
followLink();
byId("findings").addEventListener("input", refresh);
byId("more").addEventListener("click", () => goTo(showMore()[0]));
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && step(1));
addEventListener("hashchange", followLink);
onShortcut("j", () => step(1));
onShortcut("k", () => step(-1));
onShortcut("e", () => document.activeElement.closest(".card")?.querySelector("summary").click());
