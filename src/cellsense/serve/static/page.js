// The page: one open file, shown as a sheet beside a tidy table.

import { Grid } from "./grid.js";

const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const SHAPES = ["tidy", "long", "wide"];

let file = null; // as the server last described it
let columns = []; // the names of the tidy table's columns
let answer = null;
let hasUnsavedEdits = false;
const shown = { sheet: 0, table: 0, shape: "tidy" };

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

function fail(error) {
  $("#error span").textContent = error.message;
  $("#error").hidden = false;
}

// The user's actions run in turn, so that quick key presses apply in the order given.
let queue = Promise.resolve();
function act(action) {
  queue = queue.then(async () => {
    $("#error").hidden = true;
    $("#progress").hidden = false;
    await action().catch(fail);
    $("#progress").hidden = true;
  });
}

const sheet = new Grid($("#sheet"), {
  select: (row, column) => inspect({ sheet: shown.sheet, row, column }, "sheet"),
  point: (row, column) => inspect(row === undefined ? null : { sheet: shown.sheet, row, column }),
  fail,
});
const tidy = new Grid($("#tidy"), {
  select: (row, column) => inspect({ row, column }, "tidy"),
  point: (row, column) => inspect(row === undefined ? null : { row, column }),
  heading: askForName,
  fail,
});

function choices(group, names, chosen, choose) {
  const options = names.map((name, i) => {
    const input = element("input", { type: "radio", name: group.id, checked: i === chosen });
    input.addEventListener("change", () => act(async () => choose(i)));
    return element("label", {}, input, name);
  });
  group.replaceChildren(...options);
}

function showSheet(index) {
  if (index !== shown.sheet) selected = null;
  shown.sheet = index;
  all("#sheets input")[index].checked = true;
  sheet.show({
    ...file.sheets[index],
    key: `${file.id}/${index}`,
    load: (area) => getText(`/sheets/${index}/window`, { area }),
  });
  sheet.mark("answer", answer?.cells[index] ?? []);
}

async function showTable(index) {
  const table = file.tables[index];
  shown.table = index;
  $("#no-table").hidden = Boolean(table);
  for (const part of all("#tidy, #tables, #confidence, #shapes")) part.hidden = !table;
  const warnings = file.warnings.map((warning) => element("li", {}, warning));
  $("#warnings").replaceChildren(...warnings);
  $("#size").textContent = "";
  if (!table) return;
  $("#tables").value = index;
  $("#confidence").textContent = table.status;
  $("#confidence").classList.toggle("unsure", table.is_doubtful);
  const [path, shape] = [`/tables/${index}`, shown.shape];
  const flat = await get(path, { shape });
  columns = flat.columns;
  $("#size").textContent = `${flat.rows.toLocaleString("en")} × ${columns.length}`;
  tidy.show({
    ...flat,
    key: `${file.id}${path}/${shape}`,
    load: (area) => getText(`${path}/window`, { area, shape }),
  });
}

async function showFile(description) {
  if (description.id !== file?.id) {
    Object.assign(shown, { sheet: description.tables[0]?.sheet ?? 0, table: 0 });
    [selected, hasUnsavedEdits] = [null, false];
    $("#question").value = "";
    history.replaceState(null, "", `#${description.id}`);
  }
  file = description;
  document.body.classList.add("has-file");
  document.title = `${file.name} · cellsense`;
  $("#file-name").textContent = file.name;
  $("#undo").disabled = !file.can_undo;
  $("#redo").disabled = !file.can_redo;
  choices($("#sheets"), file.sheets.map(({ name }) => name), shown.sheet, async (index) => {
    showSheet(index);
    const first = file.tables.findIndex((table) => table.sheet === index);
    if (first >= 0) await showTable(first);
  });
  $("#tables").replaceChildren(...file.tables.map((table, i) => new Option(table.label, i)));
  const buttons = (formats, scope) =>
    formats.map((name) => element("button", { onclick: () => exportAs(name, scope) }, name));
  $("#table-formats").replaceChildren(...buttons(file.table_formats, "table"));
  $("#workbook-formats").replaceChildren(...buttons(file.workbook_formats, "all"));
  clearAnswer();
  showSheet(shown.sheet);
  await showTable(file.edited_table ?? Math.max(Math.min(shown.table, file.tables.length - 1), 0));
  inspect(null);
}

// Pointing asks about a cell. One request is out at a time, and only the latest wish is kept.
let selected = null;
let wish = null;
let isInspecting = false;
async function inspect(place, selectedIn) {
  if (selectedIn) selected = place;
  wish = { place: place ?? selected, selectedIn: selectedIn ?? wish?.selectedIn };
  if (isInspecting) return;
  isInspecting = true;
  while (wish) {
    const { place, selectedIn } = wish;
    wish = null;
    const query = { table: shown.table, shape: shown.shape, ...place };
    // A cell that an edit has just removed is nothing to report.
    const cell = place && (await get("/cell", query).catch(() => null));
    if (cell && selectedIn) await follow(cell, selectedIn).catch(fail);
    showCell(cell);
  }
  isInspecting = false;
}

async function follow(cell, selectedIn) {
  if (selectedIn === "tidy" && cell.position) {
    if (cell.sheet !== shown.sheet) showSheet(cell.sheet);
    sheet.reveal(...cell.position);
  } else if (selectedIn === "sheet" && cell.table !== null) {
    if (cell.table !== shown.table) await showTable(cell.table);
    if (cell.in_tidy.length) tidy.reveal(...cell.in_tidy[0]);
  }
}

function showCell(cell) {
  const isHere = cell?.position && cell.sheet === shown.sheet;
  sheet.mark("lit", isHere ? [cell.position, ...cell.headers] : []);
  tidy.mark("lit", cell?.table === shown.table ? cell.in_tidy : []);
  if (!cell?.position) {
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
  if (hasUnsavedEdits && !confirm("Your corrections are not saved. Open another file?")) return;
  act(async () => {
    const path = `/api/files?${new URLSearchParams({ name: upload.name })}`;
    await showFile(await (await request(path, { method: "POST", body: upload })).json());
    $("#sheet").focus();
  });
}

function change(path, query, body) {
  act(async () => {
    await showFile(await post(path, query, body));
    hasUnsavedEdits = file.can_undo;
  });
}

function edit(action) {
  if (!sheet.selection) return fail(new Error("Select cells in the sheet first."));
  change(`/sheets/${shown.sheet}/${action}`, { area: sheet.selection });
  $("#sheet").focus();
}

function askForName(column) {
  const [dialog, input, old] = [$("#rename"), $("#new-name"), columns[column]];
  [input.value, dialog.returnValue] = [old, ""];
  dialog.onclose = () => {
    $("#tidy").focus();
    if (!dialog.returnValue || input.value === old) return;
    change(`/tables/${shown.table}/rename`, { old, new: input.value, shape: shown.shape });
  };
  dialog.showModal();
  input.select();
}

function clearAnswer() {
  answer = null;
  $("#answer").hidden = true;
  sheet.mark("answer", []);
}

async function ask(question) {
  answer = await post("/ask", { question });
  $("#answer strong").textContent = answer.headline;
  $("#answer span").textContent = answer.detail;
  $("#answer").classList.toggle("unsure", !answer.is_sure);
  $("#answer").hidden = false;
  const index = answer.cells.findIndex((cells) => cells.length);
  showSheet(index < 0 ? shown.sheet : index);
  if (index >= 0) sheet.reveal(...answer.cells[index][0]);
}

async function download(path, query, extension) {
  const blob = await (await request(url(path, query))).blob();
  const name = `${file.name.replace(/\.[^.]*$/, "")}.${extension}`;
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
  $("#downloads").hidePopover();
}

function exportAs(format, scope) {
  const query = { shape: shown.shape };
  if (scope === "table") query.table = shown.table;
  if ($("#sources").checked) query.sources = "yes";
  act(() => download(`/export/${format}`, query, `${shown.shape}.${format}`));
}

function onPick(input, use) {
  input.addEventListener("change", () => {
    if (input.files.length) use(input.files[0]);
    input.value = "";
  });
}

const loadCorrections = (upload) => change("/corrections", {}, upload);
onPick($("#file"), open);
onPick($("#corrections"), loadCorrections);
for (const button of all("#open, #choose")) button.onclick = () => $("#file").click();
$("#load").onclick = () => $("#corrections").click();
$("#undo").onclick = () => change("/undo");
$("#redo").onclick = () => change("/redo");
$("#error .close").onclick = () => ($("#error").hidden = true);
$("#answer .close").onclick = clearAnswer;

for (const button of all("[data-edit]")) {
  button.title = `Key: ${button.getAttribute("aria-keyshortcuts")}`;
  button.onclick = () => edit(button.dataset.edit);
}
for (const button of all("[data-download]")) {
  const name = button.dataset.download;
  button.onclick = () =>
    act(async () => {
      await download(`/${name}`, {}, name);
      if (button.id === "save") hasUnsavedEdits = false;
    });
}

choices($("#shapes"), SHAPES, 0, (index) => {
  shown.shape = SHAPES[index];
  return showTable(shown.table);
});
$("#tables").onchange = ({ target }) =>
  act(async () => {
    const table = file.tables[target.value];
    showSheet(table.sheet);
    sheet.reveal(...table.corner);
    await showTable(Number(target.value));
  });
$("#ask").onsubmit = (event) => {
  event.preventDefault();
  act(() => ask($("#question").value));
};

$("#sheet").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = event.key.toUpperCase();
  all("[data-edit]").find((button) => button.getAttribute("aria-keyshortcuts") === key)?.click();
});
document.addEventListener("keydown", (event) => {
  if (!file || event.target.matches("input:not([type])")) return;
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") {
    change(event.shiftKey ? "/redo" : "/undo");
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
addEventListener("beforeunload", (event) => hasUnsavedEdits && event.preventDefault());

// The address names the open file, so that a reload keeps it.
if (/^#[\w-]+$/.test(location.hash)) {
  act(async () => showFile(await (await request(`/api/files/${location.hash.slice(1)}`)).json()));
}
