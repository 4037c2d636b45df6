// Users' text only ever becomes text nodes. The page's policy forbids parsing it as markup.

// Control characters, and the marks that reorder text on screen.
const UNPRINTABLE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const SVG = "http://www.w3.org/2000/svg";

function printable(text) {
  const spelled = (mark) => "\\u" + mark.charCodeAt(0).toString(16).padStart(4, "0");
  return String(text).replace(UNPRINTABLE, spelled);
}

function fill(node, classes, parts) {
  if (classes.length) node.classList.add(...classes.filter(Boolean));
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false || part === "") continue;
    if (part instanceof Node) node.append(part);
    else if (typeof part === "object") configure(node, part);
    else node.append(printable(part));
  }
  return node;
}

function configure(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, printable(value));
  }
}

/** An element from "tag.class.class", then attributes, text and children in any order. */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, parts);
}

function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS(SVG, tag), classes, parts);
}

function replace(node, ...parts) {
  node.replaceChildren();
  fill(node, [], parts);
}

function counted(number) {
  return number.toLocaleString("en");
}

function themeButton() {
  const root = document.documentElement;
  const isDark = () => getComputedStyle(root).colorScheme === "dark";
  const onclick = () => (root.dataset.theme = isDark() ? "light" : "dark");
  return el("button.chip", { onclick }, "Light / dark");
}

const report = JSON.parse(document.getElementById("report").textContent);
const batches = new Map();

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

/** Hands over the blocks that were stored under a number: at once, unless they are compressed. */
function withStored(number, use) {
  const batch = Math.floor(number / report.batch);
  if (!batches.has(batch)) {
    const text = document.getElementById(`batch-${batch}`).textContent;
    batches.set(batch, text.startsWith("[") ? JSON.parse(text) : unpacked(text));
  }
  const pick = (details) => {
    batches.set(batch, details);
    use(details[number % report.batch]);
  };
  const held = batches.get(batch);
  if (held instanceof Promise) held.then(pick);
  else pick(held);
}

/** By a block's `is`, the function that draws it. Each script adds its own. */
const drawers = {};

function draw(blocks) {
  return blocks.map((block) => drawers[block.is](block));
}

/** Stored details under a title. The number is null where the page had no room for them. */
function drawStored(number, title) {
  const node = el("div.run", title && el("h4", title));
  const why = "This run was left out, to keep the file small enough to open. ";
  if (number === null) node.append(el("p.muted", why, el("code", "goldgate show"), " has it."));
  else withStored(number, (blocks) => fill(node, [], draw(blocks)));
  return node;
}
