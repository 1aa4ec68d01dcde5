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
const allBoxes = () => Object.keys(FACETS).flatMap(boxes);
const NARROW = matchMedia("(max-width: 760px)");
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
  for (const notice of document.querySelectorAll("p.notice")) {
    fill(notice, prose(notice.textContent));
  }
  foldFilters();
  byId("findings").hidden = false;
}

/** On a phone they would push the findings off the screen. */
function foldFilters() {
  byId("facets").open = !NARROW.matches;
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
    [finding.severity, finding.types, finding.mark, finding.section, OUTCOMES[finding.outcome]],
    [finding.title, finding.description],
    finding.proof?.blocks.map((block) => block.name),
    finding.code.map(([, text, isMarked]) => (isMarked ? text : "")),
    finding.evidence.map((each) => [each.reviewer, each.rule, each.description]),
  ]
    .flat(2)
    .join(" ")
    .toLowerCase();
  return finding.words;
}

const filters = () => ({
  search: byId("search").value,
  reviewer: byId("reviewer").value,
  unticked: allBoxes().flatMap((box) => (box.checked ? [] : box.value)),
});

function setFilters({ search = "", reviewer = "", unticked = [] }) {
  byId("search").value = search;
  byId("reviewer").value = reviewer;
  for (const box of allBoxes()) box.checked = !unticked.includes(box.value);
}

function refresh(count = PAGE) {
  const { search, reviewer, unticked } = filters();
  const query = search.trim().toLowerCase();
  const words = query.split(/\s+/).filter(Boolean);
  const ids = [query, ...words];
  const named = DATA.findings.filter((each) => ids.includes(each.id.toLowerCase()));
  const found = named.length
    ? named
    : DATA.findings.filter((each) => words.every((word) => wordsOf(each).includes(word)));
  const passing = (except) =>
    found.filter(
      (each) =>
        (!reviewer || each.reviewers.includes(reviewer)) &&
        Object.keys(FACETS).every((name) => name === except || !unticked.includes(each[name])),
    );
  for (const facet of Object.keys(FACETS)) countChoices(facet, passing(facet));
  const passed = passing();
  matches = named.length ? named : passed; // whoever types an id wants that finding
  const leftOut = query ? found.length - passed.length : 0;
  const aside = named.length
    ? ". An id is shown whatever the filters say."
    : `. The filters hide ${number(leftOut)} that the search found.`;
  const total = plural(DATA.findings.length, "finding");
  fill(byId("count"), `${number(matches.length)} of ${total}`, leftOut && aside);
  byId("clear").hidden = matches.length === DATA.findings.length;
  const nothing = DATA.findings.length
    ? "No finding matches the filters."
    : "Nothing was reported.";
  fill(byId("cards"), !matches.length && el("p.panel.empty", nothing));
  showMore(count);
}

/** The new list starts at its top, which may have been scrolled past. */
function refilter() {
  refresh();
  if (byId("count").getBoundingClientRect().top < 0) byId("findings").scrollIntoView();
}

/** Each entry of the browser's history keeps its filters, and how long its list was. */
function remember() {
  history.replaceState({ filters: filters(), count: cards().length }, "");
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

function showMore(count = PAGE) {
  const from = cards().length;
  const added = matches.slice(from, from + count).map(card);
  added.forEach((each, index) => byId("cards").append(...headingAt(from + index), each));
  const left = matches.length - from - added.length;
  byId("more").hidden = !left;
  fill(byId("more"), `Show ${Math.min(left, PAGE)} more of ${number(left)}`);
  if (count < Infinity) remember();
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
    byId("search").value = finding.id;
    refresh();
  }
  goTo(cards()[matches.indexOf(finding)]);
}

/** After a load, a link, Back or Forward. Only an entry that was seen before has a state. */
function arrive() {
  const { state } = history;
  const isDrawn = byId("cards").hasChildNodes();
  if (!isDrawn || (state && JSON.stringify(state.filters) !== JSON.stringify(filters()))) {
    if (state) setFilters(state.filters);
    refresh(Math.max(state?.count ?? 0, PAGE));
  }
  if (!state) followLink();
  remember();
}

prepare();
arrive();
byId("filters").addEventListener("input", refilter);
byId("filters").addEventListener("submit", (event) => {
  event.preventDefault();
  step(1);
});
byId("clear").addEventListener("click", () => {
  setFilters({});
  refilter();
  cards()[0]?.focus({ preventScroll: true }); // the button is gone
});
byId("more").addEventListener("click", () => goTo(showMore()[0]));
addEventListener("popstate", arrive);
addEventListener("beforeprint", () => showMore(Infinity));
NARROW.addEventListener("change", foldFilters);
onShortcut("j", () => step(1));
onShortcut("k", () => step(-1));
onShortcut("e", () => document.activeElement.closest(".card")?.querySelector("summary").click());
