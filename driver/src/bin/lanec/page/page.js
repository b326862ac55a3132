"use strict";
// Text from the input only ever reaches the page through `textContent` and `append`.

const data = JSON.parse(document.getElementById("data").textContent);
const LINE_HEIGHT = 17;
const LINES_DRAWN = 160;
const BLOCK_HEIGHT = 28;
const PICTURE_WIDTH = 330;
// `place` is how far down the code is scrolled, from 0 to 1. It holds for both columns, and from one pass to the next.
const state = { func: data.functions[0], pass: 0, chosen: null, place: 0, columns: [] };
const highlight = document.head.appendChild(document.createElement("style"));

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  children.flat().forEach((child) => node.append(child));
  return node;
}

function shape(parent, tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return parent ? parent.appendChild(node) : node;
}

const linesOf = (snapshot) => (snapshot ? snapshot.blocks.flatMap((block) => block.lines) : []);

// Marks a value, a block or a register wherever it stands.
function choose(name) {
  state.chosen = name === state.chosen ? null : name;
  const selector = `[data-name="${CSS.escape(state.chosen ?? "")}"]`;
  highlight.textContent = `${selector} { background: var(--chosen); color: #000; }`;
  showBanks();
}

function lineNode({ text, className }) {
  const parts = text.split(/(%\d+|\$[a-z_]+\d+|\bb\d+\b)/).map((part, index) => {
    if (index % 2 === 0) return part;
    const name = element("span", { textContent: part, onclick: () => choose(part) });
    name.dataset.name = part;
    return name;
  });
  return element("div", { className: `line ${className}` }, parts);
}

// One snapshot, with the lines that `other` lacks marked. Only the lines in view are in the document.
function column(title, snapshot, other, mark) {
  const known = new Set(linesOf(other ?? snapshot));
  const labelRows = [];
  const rows = [];
  snapshot.blocks.forEach((block, index) => {
    labelRows.push(rows.length);
    rows.push({ text: `b${index}:`, className: "label" });
    block.lines.forEach((line) => rows.push({ text: state.func.lines[line], className: known.has(line) ? "" : mark }));
  });
  const sheet = element("div");
  const view = element("div", { className: "code", tabIndex: 0 }, sheet);
  sheet.style.height = `${rows.length * LINE_HEIGHT}px`;
  let [drawnFrom, settledAt] = [null, 0];
  const draw = () => {
    const first = Math.max(0, Math.floor(view.scrollTop / LINE_HEIGHT) - LINES_DRAWN / 8);
    settledAt = view.scrollTop;
    if (first === drawnFrom) return;
    drawnFrom = first;
    sheet.style.paddingTop = `${first * LINE_HEIGHT}px`;
    sheet.replaceChildren(...rows.slice(first, first + LINES_DRAWN).map(lineNode));
  };
  const moveTo = (row) => {
    view.scrollTop = row * LINE_HEIGHT;
    draw();
  };
  const own = { follow: () => moveTo(state.place * rows.length), showBlock: (block) => moveTo(labelRows[block] ?? 0) };
  view.onscroll = () => {
    if (view.scrollTop === settledAt) return;
    draw();
    state.place = view.scrollTop / (rows.length * LINE_HEIGHT);
    state.columns.filter((column) => column !== own).forEach((column) => column.follow());
  };
  state.columns.push(own);
  const size = element("small", { textContent: ` ${snapshot.stage}, ${rows.length - labelRows.length} instructions` });
  return element("section", {}, element("h2", {}, title, size), view);
}

function groupGrid(groups) {
  const row = (tag) => (cells) => element("tr", {}, cells.map((textContent) => element(tag, { textContent })));
  const table = element("table", {}, row("th")([..."XYZWT"]), groups.map(row("td")));
  return element("section", {}, element("h2", {}, "ALU groups"), element("div", { className: "code" }, table));
}

// Blocks in program order. An edge that skips ahead bows to the right, and one that goes back to the left. Only what is
// near the view is drawn.
function showGraph() {
  const { blocks } = state.func.snapshots[state.pass];
  const [svg, middle, half] = [document.getElementById("graph"), PICTURE_WIDTH / 2, 50];
  svg.setAttribute("height", blocks.length * BLOCK_HEIGHT);
  const first = -svg.getBoundingClientRect().top / BLOCK_HEIGHT - 1;
  const last = first + innerHeight / BLOCK_HEIGHT + 2;
  svg.replaceChildren();
  blocks.forEach((block, from) => {
    const y = from * BLOCK_HEIGHT + 10;
    for (const to of block.successors.filter((to) => Math.max(from, to) >= first && Math.min(from, to) <= last)) {
      const [side, end] = [to > from ? 1 : -1, to * BLOCK_HEIGHT + 10];
      const [x, bow] = [middle + side * half, middle + side * (half + Math.min(140, 20 + 8 * Math.abs(to - from)))];
      const d = to === from + 1 ? `M${middle} ${y}V${end}` : `M${x} ${y + 4}C${bow} ${y + 4} ${bow} ${end - 4} ${x} ${end - 4}`;
      svg.prepend(shape(null, "path", { d, class: to > from ? "" : "back" }));
    }
    if (from < first || from > last) return;
    const box = shape(svg, "rect", { x: middle - half, y: y - 9, width: 2 * half, height: 18, rx: 4 });
    box.onclick = () => state.columns.forEach((column) => column.showBlock(from));
    shape(svg, "text", { x: middle - half + 8, y: y + 4 }).textContent = `b${from} (${block.lines.length})`;
  });
}

// One bank over the code, from left to right: each value in its register, or else how many units are live.
function bankPicture(name, ranges, lineCount) {
  const live = new Array(lineCount + 2).fill(0);
  for (const [, , size, , start, end] of ranges) {
    live[start] += size;
    live[Math.max(end, start + 1)] -= size;
  }
  live.forEach((_, line) => (live[line] += live[line - 1] ?? 0));
  const peak = live.reduce((most, units) => Math.max(most, units));
  const isAssigned = ranges.some(([, , , register]) => register >= 0);
  const top = ranges.reduce((most, [, , size, register]) => Math.max(most, register + size), peak);
  const canvas = element("canvas", { width: 2 * PICTURE_WIDTH, height: Math.min(300, 12 * top) });
  const [pen, across, up] = [canvas.getContext("2d"), canvas.width / lineCount, canvas.height / top];
  const fill = (colour, start, lines, unit, units) => {
    pen.fillStyle = colour;
    pen.fillRect(start * across, canvas.height - (unit + units) * up, Math.max(1, lines * across), units * up);
  };
  if (!isAssigned) live.forEach((units, line) => fill("#3b76d6", line, 1, 0, units));
  for (const [value, , size, register, start, end] of ranges) {
    const isChosen = state.chosen === `%${value}`;
    const colour = isChosen ? "#f5b800" : `hsl(${180 + ((value * 37) % 90)} 50% ${40 + ((value * 13) % 30)}%)`;
    if (isAssigned || isChosen) fill(colour, start, Math.max(1, end - start), Math.max(0, register), size);
  }
  canvas.onclick = ({ offsetX, offsetY }) => {
    const [line, unit] = [(2 * offsetX) / across, (canvas.height - 2 * offsetY) / up];
    const hit = ranges.find(([, , size, first, start, end]) => start <= line && line <= end && first <= unit && unit < first + size);
    if (hit) choose(`%${hit[0]}`);
  };
  const title = `${isAssigned ? "Assignment" : "Pressure"} of bank ${name}`;
  return [element("h2", {}, title, element("small", { textContent: ` at most ${peak} live` })), canvas];
}

// The same ranges, with registers renumbered so that those which nothing uses take no room.
function withoutGaps(ranges) {
  const units = ranges.flatMap(([, , size, first]) => (first < 0 ? [] : Array.from({ length: size }, (_, unit) => first + unit)));
  const used = [...new Set(units)].sort((a, b) => a - b);
  const places = new Map(used.map((unit, place) => [unit, place]));
  return ranges.map((range) => range.with(3, places.get(range[3]) ?? -1));
}

function showBanks() {
  const snapshot = state.func.snapshots[state.pass];
  const banks = snapshot.banks.flatMap((name, bank) => {
    const ranges = snapshot.ranges.filter((range) => range[1] === bank);
    return ranges.length ? bankPicture(name, withoutGaps(ranges), linesOf(snapshot).length) : [];
  });
  document.getElementById("banks").replaceChildren(...banks);
}

function showPass(pass) {
  const { snapshots, groups } = state.func;
  state.pass = Math.max(0, Math.min(pass, snapshots.length - 1));
  state.columns = [];
  const [before, after] = [snapshots[state.pass - 1], snapshots[state.pass]];
  const columns = before ? [column(`Before ${after.pass}`, before, after, "removed")] : [];
  const isGrid = groups && after === snapshots.at(-1);
  columns.push(isGrid ? groupGrid(groups) : column(`After ${after.pass}`, after, before, "added"));
  document.getElementById("columns").replaceChildren(...columns);
  state.columns.forEach((column) => column.follow());
  [...document.getElementById("passes").children].forEach((button, index) => {
    button.ariaCurrent = index === state.pass ? "step" : null;
  });
  showBanks();
  showGraph();
}

function showFunction(func) {
  Object.assign(state, { func, place: 0 });
  const remarks = Object.values(func.figures ?? {}).filter(Array.isArray).flat();
  const loops = remarks.length ? [element("h2", {}, "Loops"), ...remarks.map((text) => element("p", {}, text))] : [];
  document.getElementById("loops").replaceChildren(...loops);
  const slowest = Math.max(...func.snapshots.map((snapshot) => snapshot.micros));
  const buttons = func.snapshots.map((snapshot, pass) => {
    const isIdle = String(linesOf(snapshot)) === String(linesOf(func.snapshots[pass - 1]));
    const time = element("small", { textContent: `${snapshot.micros.toFixed(0)} µs` });
    const button = element("button", { className: isIdle ? "idle" : "", onclick: () => showPass(pass) });
    button.append(element("span", { textContent: snapshot.pass }), time);
    button.style.setProperty("--share", `${(100 * snapshot.micros) / slowest}%`);
    return button;
  });
  document.getElementById("passes").replaceChildren(...buttons);
  const figures = Object.entries(func.figures ?? {}).filter(([name, figure]) => name !== "name" && typeof figure !== "object");
  document.getElementById("figures").textContent = figures.map((figure) => figure.join(" ")).join(" · ");
  // `page.html#assign` opens at that pass.
  showPass(func.snapshots.findIndex((snapshot) => `#${snapshot.pass}` === location.hash));
}

document.title = `lanec: ${data.input}`;
document.getElementById("input").textContent = data.input;
const chooser = document.getElementById("functions");
data.functions.forEach((func) => chooser.append(element("option", { textContent: func.name })));
chooser.onchange = () => showFunction(data.functions[chooser.selectedIndex]);
document.querySelector("aside").onscroll = window.onresize = showGraph;
document.onkeydown = ({ key }) => {
  if (key === "j" || key === "k") showPass(state.pass + (key === "j" ? 1 : -1));
};
if (state.func) showFunction(state.func);
