// The page: one open file, shown as a sheet beside a tidy table.

import { readAddress, writeAddress } from "./address.js";
import { draftOf, draftOfClosed, keepDraft } from "./drafts.js";
import { Grid } from "./grid.js";

const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const SHAPES = ["tidy", "long", "wide"];
const ABOUT_RECORDS = ["total_row", "summary_row", "ungroup"];

let file = null; // as the server last described it
let columns = []; // the names of the tidy table's columns
let answer = null;
// Both panes, the toolbar and the downloads go by this. `table` is one of the sheet's, or null.
const shown = { sheet: 0, table: null, shape: "tidy", question: "" };
// The current cell: {sheet, row, column} or, if it was chosen in the tidy table, {row, column}.
let selected = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is `cellsense serve` still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

const url = (path, query = {}) => `/api/files/${file.id}${path}?${new URLSearchParams(query)}`;
const get = async (path, query) => (await request(url(path, query))).json();
const getText = async (path, query) => (await request(url(path, query))).text();
const post = async (path, query, body) =>
  (await request(url(path, query), { method: "POST", body })).json();

function say(banner, text) {
  $(`${banner} span`).textContent = text;
  $(banner).hidden = false;
}

function fail({ message }) {
  const kept = /no longer open|does not answer/.test(message) && draftOfClosed(readAddress().id);
  const comfort = `Your unsaved corrections to ${kept?.name} are kept, and return when you open it.`;
  say("#error", kept ? `${message} ${comfort}` : message);
}

// The user's actions run in turn, so that quick key presses apply in the order given.
let queue = Promise.resolve();
function act(action, { replace = false } = {}) {
  queue = queue.then(async () => {
    $("#error").hidden = $("#notice").hidden = true;
    $("#progress").hidden = false;
    await inspecting;
    await action().then(() => remember(replace), fail);
    $("#progress").hidden = true;
  });
}

const remember = (replace) => file && writeAddress({ id: file.id, ...shown }, { replace });

const sheet = new Grid($("#sheet"), {
  select: (row, column) => inspect({ sheet: shown.sheet, row, column }, true),
  point: (row, column) => inspect(row === undefined ? null : { sheet: shown.sheet, row, column }),
  fail,
});
const tidy = new Grid($("#tidy"), {
  select: (row, column) => inspect({ row, column }, true),
  point: (row, column) => inspect(row === undefined ? null : { row, column }),
  heading: askForName,
  fail,
});

function choices(group, names, choose) {
  const options = names.map((name, i) => {
    const input = element("input", { type: "radio", name: group.id });
    input.addEventListener("change", () => act(() => choose(i)));
    return element("label", {}, input, name);
  });
  group.replaceChildren(...options);
}

/** Show a sheet and one of its tables: the one wanted if it is there, or else the first. */
async function show(sheetIndex, wanted) {
  const first = file.tables.findIndex((table) => table.sheet === sheetIndex);
  const index = file.tables[wanted]?.sheet === sheetIndex ? wanted : first < 0 ? null : first;
  if (sheetIndex !== shown.sheet || index !== shown.table) deselect();
  showSheet(sheetIndex);
  await showTable(index);
}

function deselect() {
  selected = null;
  sheet.select(null);
  tidy.select(null);
  showCell(null);
}

function showSheet(index) {
  shown.sheet = index;
  const tab = all("#sheets input")[index];
  tab.checked = true;
  tab.scrollIntoView({ block: "nearest", inline: "nearest" });
  sheet.show({
    ...file.sheets[index],
    key: `${file.id}/${index}`,
    load: (area, pinned) => getText(`/sheets/${index}/window`, { area, pinned }),
    text: (area) => getText(`/sheets/${index}/text`, { area }),
  });
  markAnswer();
}

async function showTable(index) {
  const table = file.tables[index];
  shown.table = index;
  sheet.pin(table);
  $("#no-table").hidden = Boolean(table);
  for (const part of all("#tidy, #confidence, #shapes, #this-table")) part.hidden = !table;
  $("#tables").hidden = $("#all-tables").hidden = !file.tables.length;
  $("#tables").value = index;
  all("#shapes input")[SHAPES.indexOf(shown.shape)].checked = true;
  showRemarks(table);
  $("#size").textContent = "";
  if (!table) return;
  $("#this-table h2").textContent = `${table.title} (${table.address})`;
  $("#confidence").textContent = table.status;
  $("#confidence").classList.toggle("unsure", table.is_doubtful);
  const [path, shape] = [`/tables/${index}`, shown.shape];
  const flat = await get(path, { shape });
  if (index !== shown.table || shape !== shown.shape) return;
  columns = flat.columns;
  $("#size").textContent = `${flat.rows.toLocaleString("en")} × ${columns.length}`;
  tidy.show({
    ...flat,
    key: `${file.id}${path}/${shape}/${columns.length}`,
    load: (area) => getText(`${path}/window`, { area, shape }),
    text: (area) => getText(`${path}/text`, { area, shape }),
  });
}

/** List a table's doubts and warnings, and the warnings that are about no table. */
function showRemarks(table) {
  const warnings = file.warnings.filter((warning) =>
    warning.table === null ? [null, shown.sheet].includes(warning.sheet) : warning.table === shown.table,
  );
  const item = (className) => ({ text, position }) => {
    const onclick = () => act(async () => goTo(position));
    return element("li", { className }, position ? element("button", { onclick }, text) : text);
  };
  const doubts = (table?.doubts ?? []).map(item("doubt"));
  $("#warnings").replaceChildren(...doubts, ...warnings.map(item("warning")));
}

function goTo([row, column]) {
  sheet.select([row, column, row + 1, column + 1]);
  sheet.reveal(row, column);
  $("#sheet").focus();
  inspect({ sheet: shown.sheet, row, column }, true);
}

function listTables() {
  const option = (table, i) => {
    const warnings = file.warnings.filter((warning) => warning.table === i).length;
    const counts = [[table.doubts.length, "doubt"], [warnings, "warning"]]
      .filter(([count]) => count)
      .map(([count, noun]) => `${count} ${noun}${count > 1 ? "s" : ""}`);
    const title = table.title.length > 60 ? `${table.title.slice(0, 59)}…` : table.title;
    return new Option([title, table.address, ...counts].join(" · "), i);
  };
  const groups = file.sheets.map(({ name }) => element("optgroup", { label: name }));
  file.tables.forEach((table, i) => groups[table.sheet].append(option(table, i)));
  $("#tables").replaceChildren(...groups.filter((group) => group.children.length));
}

function describe(description) {
  file = description;
  keepDraft(file);
  document.body.classList.add("has-file");
  document.title = `${file.name} · cellsense`;
  $("#file-name").textContent = file.name;
  $("#undo").disabled = !file.can_undo;
  $("#redo").disabled = !file.can_redo;
  $("#save").classList.toggle("unsaved", Boolean(file.draft));
  listTables();
}

/** Take up a file that was just opened, with any corrections that the browser kept for it. */
async function start(description) {
  const kept = !description.can_undo && !description.can_redo && draftOf(description);
  file = description;
  if (kept) {
    try {
      description = await post("/corrections", { draft: "yes" }, kept.draft);
      say("#notice", "Your unsaved corrections to this file are back. Undo drops them.");
    } catch ({ message }) {
      say("#error", `Your unsaved corrections to this file could not be restored: ${message}`);
    }
  }
  describe(description);
  deselect();
  clearAnswer();
  choices($("#sheets"), file.sheets.map(({ name }) => name), (index) => show(index));
  const buttons = (scope) =>
    file.formats.map((name) => element("button", { onclick: () => exportAs(name, scope) }, name));
  $("#table-formats").replaceChildren(...buttons("table"));
  $("#workbook-formats").replaceChildren(...buttons("all"));
}

/** Show what an address names. */
async function visit({ id, sheet: sheetIndex, table, shape, question = "" }) {
  if (id !== file?.id) await start(await (await request(`/api/files/${id}`)).json());
  shown.shape = SHAPES.includes(shape) ? shape : "tidy";
  $("#question").value = question;
  if (!question) clearAnswer();
  else if (question !== shown.question) await ask(question);
  const index = file.sheets[sheetIndex] ? Number(sheetIndex) : (file.tables[0]?.sheet ?? 0);
  const former = selected && shown.table;
  await show(index, Number(table));
  if (shown.table !== null && shown.table !== former) sheet.revealArea(file.tables[shown.table].area);
}

// Pointing asks about a cell. One request is out at a time, and only the latest wish is kept.
let wish = null;
let inspecting = null;
function inspect(place, isSelected = false) {
  if (isSelected) selected = place;
  if (isSelected || !wish?.isSelected) wish = { place: place ?? selected, isSelected };
  inspecting ??= grantWishes().finally(() => (inspecting = null));
}

async function grantWishes() {
  while (wish) {
    const { place, isSelected } = wish;
    wish = null;
    // A cell that an edit has just removed is nothing to report.
    const cell = place && (await lookUp(place).catch(() => null));
    if (cell && isSelected && place === selected) await follow(cell, place).catch(fail);
    showCell(cell);
  }
}

const lookUp = (place) => get("/cell", { table: shown.table, shape: shown.shape, ...place });

/** Have the other pane follow the one in which a cell was chosen. */
async function follow(cell, place) {
  if (!("sheet" in place)) {
    sheet.select(cell.area ?? null);
    if (cell.position) sheet.reveal(...cell.position);
    return;
  }
  tidy.select(null);
  if (cell.table !== null && cell.table !== shown.table) {
    await showTable(cell.table);
    remember(false);
  }
  if (cell.in_tidy.length) tidy.reveal(...cell.in_tidy[0]);
}

function showCell(cell) {
  const isHere = cell?.position && cell.sheet === shown.sheet;
  sheet.mark("lit", isHere ? [cell.position, ...cell.headers] : []);
  tidy.mark("lit", isHere && cell.table === shown.table ? cell.in_tidy : []);
  if (!isHere) {
    $("#inspector").replaceChildren("Point at a value to see its headers. Select cells to correct them.");
    return;
  }
  const path = (labels, role) =>
    labels.length ? [element("span", { className: `path ${role}` }, labels.join(" › "))] : [];
  $("#inspector").replaceChildren(
    element("span", {}, cell.ref),
    element("b", {}, cell.text),
    ...path(cell.row_path, "row_header"),
    ...path(cell.column_path, "column_header"),
    element("span", {}, cell.description),
  );
}

function open(upload) {
  if (file?.draft && !confirm("Your corrections are not saved. Open another file?")) return;
  act(async () => {
    const path = `/api/files?${new URLSearchParams({ name: upload.name })}`;
    await start(await (await request(path, { method: "POST", body: upload })).json());
    await visit({ id: file.id });
    $("#sheet").focus();
  });
}

async function change(path, query, body) {
  const [former, selection] = [file.tables[shown.table], sheet.selection];
  describe(await post(path, query, body));
  clearAnswer();
  // Tables may have come or gone, so the one shown is found again by its place.
  const overlaps = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
  const at = (area) =>
    file.tables.findIndex((table) => table.sheet === shown.sheet && overlaps(table.area, area));
  const index = [selection, former?.area, [0, 0, Infinity, Infinity]].filter(Boolean).map(at).find((i) => i >= 0);
  // The tidy table's cells may have moved, unlike the sheet's.
  if (selected && !("sheet" in selected)) {
    selected = sheet.selection && { sheet: shown.sheet, row: selection[0], column: selection[1] };
  }
  tidy.select(null);
  showSheet(shown.sheet);
  await showTable(index ?? null);
  inspect(null);
}

const correct = (...details) => act(() => change(...details), { replace: true });

function edit(action) {
  const [place, selection] = [selected, sheet.selection];
  $("#more").hidePopover();
  $("#sheet").focus();
  act(
    async () => {
      let area = selection;
      if (place && !("sheet" in place)) {
        const cell = await lookUp(place);
        const record = ABOUT_RECORDS.includes(action) && cell.record;
        area = record ? [...record, ...record.map((line) => line + 1)] : cell.area;
        sheet.select(area ?? null);
      }
      if (!area) throw new Error("Select cells first.");
      await change(`/sheets/${shown.sheet}/${action}`, { area });
    },
    { replace: true },
  );
}

function askForName(column) {
  const [dialog, input, old] = [$("#rename"), $("#new-name"), columns[column]];
  [input.value, dialog.returnValue] = [old, ""];
  dialog.onclose = () => {
    $("#tidy").focus();
    if (!dialog.returnValue || input.value === old) return;
    correct(`/tables/${shown.table}/rename`, { old, new: input.value, shape: shown.shape });
  };
  dialog.showModal();
  input.select();
}

function clearAnswer() {
  [answer, shown.question] = [null, ""];
  $("#answer").hidden = true;
  markAnswer();
}

function markAnswer() {
  const cells = answer?.cells[shown.sheet] ?? [];
  sheet.mark("answer", answer?.is_sure ? cells : []);
  sheet.mark("guess", answer?.is_sure ? [] : cells);
}

async function ask(question) {
  [answer, shown.question] = [await post("/ask", { question }), question];
  const lines = {
    headline: answer.headline,
    reading: answer.reading && `Read as: ${answer.reading}`,
    guess: answer.guess && `Best guess: ${answer.guess}`,
    source: answer.source,
  };
  for (const [name, text] of Object.entries(lines)) $(`#answer .${name}`).textContent = text;
  $("#answer").classList.toggle("unsure", !answer.is_sure);
  $("#answer").hidden = false;
  await show(file.tables[answer.table].sheet, answer.table);
  const [first] = answer.cells[shown.sheet];
  if (!first) return;
  sheet.select([...first, ...first.map((line) => line + 1)]);
  sheet.reveal(...first);
  inspect({ sheet: shown.sheet, row: first[0], column: first[1] }, true);
}

async function download(path, query) {
  const response = await request(url(path, query));
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const link = element("a", { href: URL.createObjectURL(await response.blob()), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
  $("#downloads").hidePopover();
}

function exportAs(format, scope) {
  act(() => {
    const query = { shape: shown.shape };
    if (scope === "table") query.table = shown.table;
    if ($("#sources").checked) query.sources = "yes";
    return download(`/export/${format}`, query);
  });
}

function onPick(input, use) {
  input.addEventListener("change", () => {
    if (input.files.length) use(input.files[0]);
    input.value = "";
  });
}

const loadCorrections = (upload) => correct("/corrections", {}, upload);
onPick($("#file"), open);
onPick($("#corrections"), loadCorrections);
for (const button of all("#open, #choose")) button.onclick = () => $("#file").click();
$("#load").onclick = () => $("#corrections").click();
$("#undo").onclick = () => correct("/undo");
$("#redo").onclick = () => correct("/redo");
$("#save").onclick = () =>
  act(async () => {
    await download("/corrections.json");
    describe(await post("/saved"));
    $("#tables").value = shown.table;
  });
for (const banner of all("#error, #notice")) banner.lastElementChild.onclick = () => (banner.hidden = true);
$("#answer .close").onclick = () => act(async () => clearAnswer());

for (const button of all("[data-edit]")) {
  const key = button.getAttribute("aria-keyshortcuts");
  if (key) button.title = `${button.title} Key: ${key}`.trim();
  button.onclick = () => edit(button.dataset.edit);
}
for (const button of all("[data-download]")) {
  button.onclick = () => act(() => download(`/${button.dataset.download}`));
}

choices($("#shapes"), SHAPES, async (index) => {
  shown.shape = SHAPES[index];
  if (selected && !("sheet" in selected)) deselect();
  await showTable(shown.table);
  inspect(null);
});
$("#tables").onchange = ({ target }) => {
  const index = Number(target.value);
  act(async () => {
    await show(file.tables[index].sheet, index);
    sheet.revealArea(file.tables[index].area);
  });
};
$("#ask").onsubmit = (event) => {
  event.preventDefault();
  act(() => ask($("#question").value));
};

for (const pane of all(".viewport")) {
  pane.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const key = event.key.toUpperCase();
    all("[data-edit]").find((button) => button.getAttribute("aria-keyshortcuts") === key)?.click();
  });
}
document.addEventListener("keydown", (event) => {
  if (!file || event.target.matches("input:not([type])")) return;
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") {
    correct(event.shiftKey ? "/redo" : "/undo");
  } else if (event.key === "/") {
    $("#question").select();
  } else {
    return;
  }
  event.preventDefault();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    const [dropped] = event.dataTransfer.files;
    if (type !== "drop" || !dropped) return;
    (file && dropped.name.endsWith(".corrections.json") ? loadCorrections : open)(dropped);
  });
}
addEventListener("beforeunload", (event) => file?.draft && event.preventDefault());

function followAddress() {
  const address = readAddress();
  if (address.id) act(() => visit(address), { replace: true });
  else if (file) location.reload();
}
addEventListener("popstate", followAddress);
followAddress();
