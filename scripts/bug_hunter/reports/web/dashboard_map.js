"use strict";
// The treemap. Plotly is given only the tiles that are large enough to see at this zoom.

const MOST_TILES = 500;
const SMALLEST_OPENED = 12_000; // square pixels of a branch that shows what it holds
const SMALLEST_TILE = 700; // square pixels, on average, of what an opened branch holds
const [HEADING, PAD, LETTER_WIDTH, LINE_HEIGHT] = [22, 3, 6.6, 16]; // pixels
const NARROWEST_SHARE = 0.8; // of the side of a square, in a tile of the same area
const FEWEST_LETTERS = 6;
const LIGHT_FROM = 130; // luma, of 255
const PLOT_CONFIG = { displayModeBar: false, responsive: true };

/** The colours of the current scheme. */
function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const value = (name) => style.getPropertyValue(`--${name}`).trim();
  const names = ["card", "sunk", "line", "ink", "soft", "accent", "sans"];
  return {
    ...Object.fromEntries(names.map((name) => [name, value(name)])),
    heat: value("heat").split(" "),
    series: value("series").split(" "),
  };
}
let theme = readTheme();

/** The fill for a curvature, and a text colour that can be read on it. */
function heat(curvature) {
  const position = curvature * (theme.heat.length - 1);
  const index = Math.min(Math.floor(position), theme.heat.length - 2);
  const [from, to] = [index, index + 1].map((stop) =>
    theme.heat[stop].match(/\w\w/g).map((hex) => parseInt(hex, 16)),
  );
  const [r, g, b] = from.map((part, n) => Math.round(part + (to[n] - part) * (position - index)));
  const isLight = 0.299 * r + 0.587 * g + 0.114 * b > LIGHT_FROM;
  return { fill: `rgb(${r},${g},${b})`, ink: isLight ? "#1d1c1a" : "#ffffff" };
}

// Plotly reads tags and entities in its labels.
const literal = (text) =>
  printable(text).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

function plotLayout(more) {
  return {
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: theme.sans, size: 12, color: theme.soft },
    hoverlabel: {
      bgcolor: theme.card,
      bordercolor: theme.line,
      align: "left",
      font: { family: theme.sans, color: theme.ink },
    },
    ...more,
  };
}

/** The tiles under `top`: down to `chosen`, and elsewhere level by level as far as there is room. */
function tilesUnder(top, chosen) {
  const needed = new Set([top, ...lineage(chosen.parent)]);
  const room = byId("map").clientWidth * byId("map").clientHeight;
  const tiles = [{ node: top, name: top.name, parent: "", room }];
  for (const [index, tile] of tiles.entries()) {
    if (!tile.node.children) continue;
    const inside = shownIn(tile.node).sort(hottestFirst).slice(0, MOST_TILES);
    const fits = tile.room > Math.max(SMALLEST_OPENED, inside.length * SMALLEST_TILE);
    tile.isOpened = needed.has(tile.node) || (fits && tiles.length + inside.length <= MOST_TILES);
    if (!tile.isOpened) continue;
    const side = Math.sqrt(tile.room);
    const perLine = ((side - 2 * PAD) * (side - PAD - HEADING)) / tile.node.area;
    const add = (node) => ({ ...joined(node), parent: String(index), room: node.area * perLine });
    tiles.push(...inside.map(add));
  }
  return tiles;
}

/** A folder that holds only a folder shares its tile, as in src/app. */
function joined(node, prefix = "") {
  const inside = node.kind === "folder" ? shownIn(node) : [];
  const name = prefix + node.name;
  const isPassage = inside.length === 1 && inside[0].kind === "folder";
  return isPassage ? joined(inside[0], `${name}/`) : { node, name };
}

/** Plotly hides a label that is too large, so wrap and cut it to about the size of its tile. */
function labelOf({ node, name, room, isOpened }) {
  const side = Math.sqrt(room) * NARROWEST_SHARE;
  const width = Math.floor(side / LETTER_WIDTH);
  if (width < FEWEST_LETTERS) return node.isSingular ? "◆" : "";
  const lines = [""];
  for (const word of marked(node, name).split(
    /(?<=[^_]_|\/|\w )(?!_)|(?=\.)|(?<=[a-z])(?=[A-Z])/,
  )) {
    const hasNextLine = !isOpened && (lines.length + 1) * LINE_HEIGHT < side;
    if (lines.at(-1) && lines.at(-1).length + word.length > width && hasNextLine) lines.push("");
    lines[lines.length - 1] += word;
  }
  const cut = (line) => (line.length > width ? `${line.slice(0, width - 1)}…` : line);
  return lines.map((line) => literal(cut(line))).join("<br>");
}

function tooltip(node) {
  const measure = node.children ? "Highest curvature" : "Curvature";
  const curvature = `${measure} ${node.curvature.toFixed(2)}`;
  const singular = node.isSingular && `◆ ${node.children ? "Holds a singularity" : "Singularity"}`;
  const lines = [`<b>${literal(node.title ?? node.name)}</b>`, literal(placeOf(node)), curvature];
  return [...lines, singular].filter(Boolean).join("<br>");
}

function styleOf(node, isOpened, isChosen) {
  if (isOpened) return { fill: theme.card, ink: theme.ink, edge: theme.line, width: 1 };
  const edge = isChosen ? theme.accent : node.isSingular ? theme.ink : theme.card;
  return { ...heat(node.curvature), edge, width: isChosen ? 3 : node.isSingular ? 2 : 1 };
}

let drawn = []; // the nodes that have a tile, the outermost first

/** Choosing a visible leaf does not zoom. Any other node is shown in its file or folder. */
function frameOf(node) {
  if (node.children) return node;
  if (drawn.includes(node)) return drawn[0];
  return node.parent.kind === "class" ? node.parent.parent : node.parent;
}

/** One step out, past folders that share a tile. */
function above(node) {
  const parent = node.parent ?? node;
  return joined(parent).node === parent ? parent : above(parent);
}

async function drawMap(chosen) {
  const top = frameOf(chosen);
  const tiles = tilesUnder(top, chosen);
  drawn = tiles.map((tile) => tile.node);
  const styles = tiles.map(({ node, isOpened }) => styleOf(node, isOpened, node === chosen));
  const all = (key) => styles.map((style) => style[key]);
  const trace = {
    type: "treemap",
    ids: tiles.map((_, index) => String(index)),
    parents: tiles.map((tile) => tile.parent),
    labels: tiles.map(labelOf),
    values: drawn.map((node) => node.area),
    branchvalues: "total",
    customdata: drawn.map(addressOf),
    hovertext: drawn.map(tooltip),
    hoverinfo: "text",
    textinfo: "label",
    textfont: { size: 11, color: all("ink") },
    pathbar: { visible: false },
    tiling: { pad: 2 },
    marker: {
      colors: all("fill"),
      line: { color: all("edge"), width: all("width") },
      pad: { t: HEADING, l: PAD, r: PAD, b: PAD },
      cornerradius: 4,
    },
  };
  const layout = plotLayout({
    margin: { t: 2, r: 2, b: 2, l: 2 },
    uniformtext: { minsize: 11, mode: "hide" },
  });
  const map = await Plotly.newPlot("map", [trace], layout, PLOT_CONFIG);
  map.on("plotly_treemapclick", ({ points: [tile] }) => {
    const isTop = tile.customdata === addressOf(top);
    location.hash = isTop ? addressOf(above(top)) : tile.customdata;
    return false; // Plotly must not zoom, because a zoom needs new tiles
  });
  byId("ramp").style.background = `linear-gradient(to right, ${theme.heat})`;
}
