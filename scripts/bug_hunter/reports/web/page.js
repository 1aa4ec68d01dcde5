"use strict";
// What the report and the dashboard share. Data reaches the page only as text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// Direction overrides would make code read as something that it is not.
const printable = (text) => text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");

/** el("p.note", {title: "…"}, "text", child, [children]); empty children are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  return fill(node, children);
}

function fill(node, ...children) {
  const kept = children.flat(Infinity).filter(Boolean);
  node.replaceChildren(...kept.map((each) => (typeof each === "string" ? printable(each) : each)));
  return node;
}

/** A sentence whose `code spans` are set as code. */
function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? el("code", part) : part));
}

function meter(value) {
  const bar = el("span.meter", { ariaHidden: "true" });
  bar.style.setProperty("--value", value);
  return bar;
}

function onShortcut(key, act) {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input[type=search], select");
    if (event.key !== key || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}

onShortcut("/", () => byId("search").focus());
