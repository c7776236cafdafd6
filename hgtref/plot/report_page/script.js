// Draws the tree and the tables from the page's JSON. Users' text only ever becomes text nodes.
const { tree, tables } = JSON.parse(document.getElementById("data").textContent);

// Sizes are in pixels.
const ROW_HEIGHT = 16;
const MIN_LABELLED_ROW_HEIGHT = 11;
const MARGIN = 12;
const LEFT_MARGIN = 34;
const LABEL_OFFSET = 5;
const STRIP_WIDTH = 7;
const MIN_TREE_WIDTH = 320;
const MAX_ARROW_WIDTH = 4;
const MAX_ARROW_BULGE = 120;
const MAX_SCALE_BAR_WIDTH = 120;
const VIEWPORT_HEIGHT_FRACTION = 0.74;
const MAX_HIGHWAYS = 50;
const MAX_LISTED_SPECIES = 4;
const PAGE_ROW_COUNT = 15;

const getElement = (id) => document.getElementById(id);
const viewport = getElement("viewport");
const drawing = getElement("drawing");
const nodeById = new Map(tree.ids.map((id, node) => [id, node]));
const leafSet = new Set(tree.leaves);
const collator = new Intl.Collator("en", { numeric: true });
const findMax = (values) => values.reduce((max, value) => Math.max(max, value), 0);
const nameWidth = measureMaxWidth(tree.leaves.map((leaf) => tree.ids[leaf]));
const groupWidth = measureMaxWidth(tree.bands.map((band) => band.name));
let selectedNodes = [];
let getY;

function measureMaxWidth(texts) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = "bold 12px system-ui, sans-serif";
  return findMax(texts.map((text) => context.measureText(text).width));
}

function appendShape(parent, tag, attributes, text = "") {
  const element = document.createElementNS(drawing.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function appendElement(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function drawTree() {
  const scale = tree.scales[getElement("scale").selectedIndex];
  const fittedRowHeight =
    (VIEWPORT_HEIGHT_FRACTION * innerHeight - 2 * MARGIN) / tree.leaves.length;
  const rowHeight = Math.min(
    ROW_HEIGHT,
    getElement("overview").checked ? fittedRowHeight : Infinity,
  );
  const isLabelled = rowHeight >= MIN_LABELLED_ROW_HEIGHT;
  const namesWidth = (isLabelled ? nameWidth : 0) + 2 * LABEL_OFFSET;
  const groupsWidth = STRIP_WIDTH + LABEL_OFFSET + groupWidth + MARGIN;
  const freeWidth = viewport.clientWidth - LEFT_MARGIN - namesWidth - groupsWidth;
  const treeWidth = Math.max(MIN_TREE_WIDTH, Math.floor(freeWidth));
  const unitWidth = treeWidth / findMax(scale.depth);
  const stripX = LEFT_MARGIN + treeWidth + namesWidth;
  const x = scale.depth.map((depth) => LEFT_MARGIN + depth * unitWidth);
  getY = (row) => MARGIN + row * rowHeight;
  const y = tree.y.map(getY);

  const group = appendShape(document.createDocumentFragment(), "g", {});
  drawBands(group, x, stripX);
  if (scale.name === "Dated" && isLabelled) drawAgeIntervals(group, y, unitWidth);
  drawBranches(group, x, y, isLabelled);
  if (getElement("show-highways").checked) drawHighways(group, x, y);
  const [width, height] = [Math.floor(stripX + groupsWidth), getY(tree.leaves.length) + MARGIN];
  drawing.setAttribute("width", width);
  drawing.setAttribute("height", height);
  drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  drawing.classList.toggle("overview", !isLabelled);
  drawing.replaceChildren(group);
  drawScaleBar(scale, unitWidth);
  highlightSelection();
}

function drawBands(group, x, stripX) {
  for (const { name, colour, start, stop } of tree.bands) {
    const left = tree.leaves
      .slice(start, stop)
      .reduce((min, leaf) => Math.min(min, x[leaf]), stripX);
    const box = { y: getY(start), height: getY(stop) - getY(start), fill: colour };
    appendShape(group, "rect", { ...box, class: "band", x: left, width: stripX - left });
    const strip = appendShape(group, "rect", { ...box, x: stripX, width: STRIP_WIDTH });
    appendShape(strip, "title", {}, name);
    if (box.height < MIN_LABELLED_ROW_HEIGHT) continue;
    const position = { x: stripX + STRIP_WIDTH + LABEL_OFFSET, y: getY((start + stop) / 2) };
    appendShape(group, "text", position, name);
  }
}

function drawAgeIntervals(group, y, unitWidth) {
  const [ages, lower, upper] = tree.ages;
  const getX = (age) => LEFT_MARGIN + (ages[0] - age) * unitWidth;
  const bars = y.map((row, node) => `M${getX(upper[node])} ${row}H${getX(lower[node])}`);
  appendShape(group, "path", { class: "interval", d: bars.join("") });
}

function drawBranches(group, x, y, isLabelled) {
  const nodes = [...tree.parent.keys()].slice(1);
  const getBranch = (node) => `M${x[tree.parent[node]]} ${y[node]}H${x[node]}`;
  const connectors = nodes.map(
    (node) => `M${x[tree.parent[node]]} ${y[tree.parent[node]]}V${y[node]}`,
  );
  appendShape(group, "path", { class: "branches", stroke: tree.colour[0], d: connectors.join("") });
  for (const [stroke, members] of Map.groupBy(nodes, (node) => tree.colour[node])) {
    appendShape(group, "path", { class: "branches", stroke, d: members.map(getBranch).join("") });
  }
  const showsIds = getElement("show-ids").checked;
  for (const [node, id] of tree.ids.entries()) {
    const d = node ? getBranch(node) : `M${x[0]} ${y[0]}h0`;
    appendShape(group, "path", { class: "target", "data-node": node, d });
    if (!isLabelled) continue;
    if (leafSet.has(node)) {
      const position = { x: x[node] + LABEL_OFFSET, y: y[node] };
      appendShape(group, "text", { class: "name", "data-node": node, ...position }, id);
      continue;
    }
    const position = { x: x[node] - 2, y: y[node] - LABEL_OFFSET - 1, "pointer-events": "none" };
    if (tree.support[node])
      appendShape(group, "text", { class: "support", ...position }, tree.support[node]);
    position.y = y[node] + LABEL_OFFSET + 1;
    if (showsIds) appendShape(group, "text", { class: "node-id", ...position }, id);
  }
}

function drawHighways(group, x, y) {
  const marker = { viewBox: "0 0 10 10", refY: 5, markerUnits: "userSpaceOnUse", orient: "auto" };
  const head = appendShape(group, "marker", {
    ...marker,
    id: "head",
    refX: 8,
    markerWidth: 13,
    markerHeight: 13,
  });
  appendShape(head, "path", { d: "M0 0L10 5L0 10Z" });
  const tail = appendShape(group, "marker", {
    ...marker,
    id: "tail",
    refX: 5,
    markerWidth: 7,
    markerHeight: 7,
  });
  appendShape(tail, "circle", { cx: 5, cy: 5, r: 5 });
  const highways = tree.highways.slice(0, MAX_HIGHWAYS);
  const maxCount = findMax(highways.map(([, , count]) => count));
  const getMidpoint = (node) => (x[node] + x[Math.max(0, tree.parent[node])]) / 2;
  for (const [donor, recipient, count] of highways) {
    const [startX, endX] = [getMidpoint(donor), getMidpoint(recipient)];
    const bulge = Math.min(MAX_ARROW_BULGE, Math.abs(y[donor] - y[recipient]) / 3);
    const control = `${Math.max(0, (startX + endX) / 2 - bulge)} ${(y[donor] + y[recipient]) / 2}`;
    const arrow = appendShape(group, "path", {
      class: "highway",
      d: `M${startX} ${y[donor]}Q${control} ${endX} ${y[recipient]}`,
      "stroke-width": Math.max(1, (MAX_ARROW_WIDTH * count) / maxCount),
    });
    appendShape(
      arrow,
      "title",
      {},
      `${tree.ids[donor]} → ${tree.ids[recipient]}: ${count} transfers`,
    );
  }
}

function drawScaleBar(scale, unitWidth) {
  const bar = getElement("scale-bar");
  bar.replaceChildren();
  bar.setAttribute("width", 0);
  if (scale.name === "Cladogram") return;
  const maxLength = MAX_SCALE_BAR_WIDTH / unitWidth;
  const power = 10 ** Math.floor(Math.log10(maxLength));
  const length = Number(
    (power * ([5, 2].find((step) => step * power <= maxLength) ?? 1)).toPrecision(1),
  );
  const [end, label] = [length * unitWidth, `${length} ${scale.unit}`];
  appendShape(bar, "path", { d: `M0 7H${end}`, stroke: tree.colour[0] });
  appendShape(bar, "text", { x: end + LABEL_OFFSET, y: 7 }, label);
  bar.setAttribute("width", end + LABEL_OFFSET + measureMaxWidth([label]));
}

function describeNode(node) {
  const species = [];
  // In preorder, a subtree ends at the first node whose parent precedes its root.
  for (let next = node + 1; tree.parent[next] >= node; next++) {
    if (leafSet.has(next)) species.push(tree.ids[next]);
  }
  const listed = species.slice(0, MAX_LISTED_SPECIES).join(", ");
  const ellipsis = species.length > MAX_LISTED_SPECIES ? ", …" : "";
  const [age, lower, upper] = (tree.ages ?? []).map((values) => values[node]);
  const details = [
    tree.ids[node],
    tree.support[node] && `support ${tree.support[node]}`,
    tree.length[node] !== null && `length ${tree.length[node]}`,
    age && `age ${age} (${lower}–${upper})`,
    species.length && `${species.length} species: ${listed}${ellipsis}`,
  ];
  return details.filter(Boolean).join(" · ");
}

function highlightSelection() {
  const nodes = new Set(selectedNodes);
  for (const element of drawing.querySelectorAll("[data-node]")) {
    element.classList.toggle("selected", nodes.has(Number(element.dataset.node)));
  }
}

function selectNodes(nodes, description) {
  selectedNodes = nodes;
  getElement("selection").textContent = description;
  highlightSelection();
}

function scrollToNode(node) {
  viewport.scrollTop = getY(tree.y[node]) - viewport.clientHeight / 2;
}

function findNodes(query) {
  const normalize = (text) => text.toLowerCase().replaceAll("_", " ").trim();
  const key = normalize(query);
  if (!key) return [];
  const isMatch = (text) => normalize(text).includes(key);
  const exactNode = tree.ids.findIndex((id) => normalize(id) === key);
  if (exactNode >= 0) return [exactNode];
  const bands = tree.bands.filter((band) => isMatch(band.name));
  const members = new Set(bands.flatMap((band) => tree.leaves.slice(band.start, band.stop)));
  return tree.leaves.filter((leaf) => members.has(leaf) || isMatch(tree.ids[leaf]));
}

function setUpSearch(input) {
  let index = 0;
  const showMatch = () => {
    const nodes = findNodes(input.value);
    if (!nodes.length) return selectNodes([], input.value.trim() ? "No match." : "");
    index %= nodes.length;
    const prefix =
      nodes.length > 1 ? `Match ${index + 1} of ${nodes.length} (Enter for the next): ` : "";
    selectNodes(nodes, prefix + describeNode(nodes[index]));
    scrollToNode(nodes[index]);
  };
  input.addEventListener("input", () => {
    index = 0;
    showMatch();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    index++;
    showMatch();
  });
}

function formatCell(value) {
  if (value === null) return "NA";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" && value && Math.abs(value) < 1e-3
    ? value.toExponential(1)
    : `${value}`;
}

/** Compares two cells in the given direction, with missing values last in either. */
function compareCells(first, second, sign) {
  if (first === null || second === null) return (first === null) - (second === null);
  return sign * (typeof first === "string" ? collator.compare(first, second) : first - second);
}

function appendCell(row, value, className, isNodeId) {
  const cell = appendElement(row, "td", { className });
  if (!isNodeId || !nodeById.has(value)) return cell.append(formatCell(value));
  appendElement(cell, "button", { type: "button", textContent: value }).addEventListener(
    "click",
    () => {
      const node = nodeById.get(value);
      selectNodes([node], describeNode(node));
      getElement("tree").scrollIntoView();
      scrollToNode(node);
    },
  );
}

function setUpTable(section, { header, rows, nodeColumns }) {
  const [filter, previous, next, status, head, body] = [
    "input",
    ".previous",
    ".next",
    "[role=status]",
    "thead",
    "tbody",
  ].map((selector) => section.querySelector(selector));
  const isText = (column) => rows.some((values) => typeof values[column] === "string");
  const classNames = header.map((_, column) => (isText(column) ? "" : "number"));
  let matchingRows = rows;
  let start = 0;
  const showPage = (newStart) => {
    start = newStart;
    const page = matchingRows.slice(start, start + PAGE_ROW_COUNT);
    body.replaceChildren();
    for (const values of page) {
      const row = body.insertRow();
      for (const [column, name] of header.entries())
        appendCell(row, values[column], classNames[column], nodeColumns.includes(name));
    }
    previous.disabled = start === 0;
    next.disabled = start + page.length === matchingRows.length;
    status.textContent = page.length
      ? `Rows ${start + 1}–${start + page.length} of ${matchingRows.length}`
      : "No rows";
  };
  const applyFilter = () => {
    const key = filter.value.trim().toLowerCase();
    const isMatch = (value) => formatCell(value).toLowerCase().includes(key);
    matchingRows = key ? rows.filter((values) => values.some(isMatch)) : rows;
    showPage(0);
  };
  const headRow = head.insertRow();
  for (const [column, name] of header.entries()) {
    const cell = appendElement(headRow, "th", { scope: "col", className: classNames[column] });
    appendElement(cell, "button", { type: "button", textContent: name }).addEventListener(
      "click",
      () => {
        const sign = cell.ariaSort === "ascending" ? -1 : 1;
        for (const other of headRow.cells) other.ariaSort = null;
        cell.ariaSort = sign > 0 ? "ascending" : "descending";
        rows.sort((first, second) => compareCells(first[column], second[column], sign));
        applyFilter();
      },
    );
  }
  filter.addEventListener("input", applyFilter);
  previous.addEventListener("click", () => showPage(start - PAGE_ROW_COUNT));
  next.addEventListener("click", () => showPage(start + PAGE_ROW_COUNT));
  showPage(0);
}

for (const scale of tree.scales) getElement("scale").add(new Option(scale.name));
for (const id of ["scale", "overview", "show-ids", "show-highways"]) {
  getElement(id).addEventListener("change", () => {
    drawTree();
    if (selectedNodes.length) scrollToNode(selectedNodes[0]);
  });
}
addEventListener("resize", drawTree);
drawing.addEventListener("click", ({ target }) => {
  const node = Number(target.dataset.node);
  if (node >= 0) selectNodes([node], describeNode(node));
});
setUpSearch(getElement("find"));
for (const [key, table] of Object.entries(tables)) setUpTable(getElement(key), table);
drawTree();
