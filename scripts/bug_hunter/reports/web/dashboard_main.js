"use strict";
// The address says what is shown, so Back works and a node can be linked to.

const SCROLL_STEP = 120; // pixels
let chosen = ROOT;

function setEverything(isOn) {
  byId("everything").checked = isOn;
  weigh(ROOT, isOn);
}

/** The node that the address names. If it is not there, another one and a sentence on why. */
function addressed() {
  const written = /^#map\/(.*)/.exec(location.hash)?.[1] ?? "";
  const id = new URLSearchParams(`id=${written}`).get("id");
  if (NODES.has(id)) return [NODES.get(id)];
  const moved = NODES.get(FORMER_IDS.get(id));
  if (moved) return [moved, [el("code", id), " is now ", el("code", moved.id), "."]];
  const [path] = id.split("::");
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
  const around = NODES.get([...folders, path, `${path}::`].findLast((each) => NODES.has(each)));
  const gone = " is not in the code any more: it was deleted or renamed. The map shows ";
  return [around ?? ROOT, [el("code", id), gone, around?.name ?? "the whole project", "."]];
}

function show() {
  const view = location.hash === "#reviews" ? "reviews" : "map";
  for (const name of ["map", "reviews"]) {
    byId(`${name}-view`).hidden = name !== view;
    byId(`to-${name}`).ariaCurrent = name === view ? "page" : "false";
  }
  if (view === "reviews") return drawReviews();
  const [node, detour] = addressed();
  chosen = node;
  fill(byId("detour"), detour).hidden = !detour;
  if (!chosen.area) setEverything(true);
  const hadFocus = document.activeElement.closest("#panel, #crumbs");
  const crumb = (node) => el("a", { href: addressOf(node) }, node.name);
  fill(byId("crumbs"), lineage(chosen).map(crumb));
  byId("to-map").href = addressOf(chosen);
  showPanel();
  drawMap(chosen);
  if (hadFocus) byId("panel").focus({ preventScroll: true });
}

function showPanel() {
  const query = byId("search").value.trim();
  const describe = chosen.children ? branchPanel : leafPanel;
  const panel = fill(byId("panel"), query ? searchPanel(search(query)) : describe(chosen));
  panel.scrollTop = 0;
  byId("map-view").classList.toggle("searching", Boolean(query));
  fill(byId("announcement"), panel.querySelector("h2, h3").textContent);
}

function endSearch() {
  byId("search").value = "";
  showPanel();
}

/** To the next link, but text between links and beyond them is scrolled through, not skipped. */
function moveFocus(by) {
  const panel = byId("panel");
  const stops = [...panel.querySelectorAll("a, summary")];
  const next = stops[stops.indexOf(document.activeElement) + by];
  const hasOwnBar = panel.scrollHeight > panel.clientHeight; // on a phone, the page scrolls
  const scroller = hasOwnBar ? panel : document.scrollingElement;
  const view = hasOwnBar ? panel.getBoundingClientRect() : { top: 0, bottom: innerHeight };
  const box = next?.getBoundingClientRect();
  const gap = box ? (by > 0 ? box.top - view.bottom : view.top - box.bottom) : Infinity;
  const before = scroller.scrollTop;
  if (gap > SCROLL_STEP) scroller.scrollBy(0, by * SCROLL_STEP);
  if (scroller.scrollTop === before) (next ?? (by < 0 ? byId("search") : null))?.focus();
}

function zoomOut() {
  if (byId("search").value) endSearch();
  else location.hash = addressOf(chosen.children ? above(chosen) : drawn[0]);
}

function onKey(event) {
  const isInSearch = event.target === byId("search");
  const act = {
    ArrowDown: () => moveFocus(1),
    ArrowUp: () => moveFocus(-1),
    Escape: zoomOut,
    Enter: isInSearch && (() => byId("panel").querySelector("a.row")?.click()),
  }[event.key];
  if (!act || byId("map-view").hidden || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  act();
}

document.addEventListener("keydown", onKey);
addEventListener("hashchange", show);
byId("search").addEventListener("input", () => {
  if (byId("map-view").hidden) location.hash = addressOf(chosen);
  else showPanel();
});
byId("map-view").addEventListener("mousedown", (event) => {
  if (event.target.closest(".atlas") && byId("search").value) endSearch();
});
byId("panel").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || !byId("search").value) return;
  event.preventDefault();
  location.hash = link.hash;
  endSearch();
  byId("panel").focus({ preventScroll: true });
});
byId("everything").addEventListener("change", (event) => {
  setEverything(event.target.checked);
  const nearest = lineage(chosen).findLast((node) => node.area) ?? ROOT;
  history.replaceState(null, "", addressOf(nearest));
  show();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  theme = readTheme();
  show();
});

for (const time of document.querySelectorAll("time")) time.replaceWith(moment(time.dateTime));
setEverything(false);
show();
