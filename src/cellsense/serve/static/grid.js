// A grid of any size. The server draws the cells around the viewport; this scrolls and selects.
// An area is [top, left, bottom, right], zero-based and half-open.

const ROW = 26; // pixels; the same as in sheet.css
const GUTTER = 52;
const PADDING = 18; // beside a cell's text, with its border
const NARROWEST = 32;
const WIDEST = 520; // a column grows to this by itself; a person can drag it further
const TALLEST = 8e6; // browsers cap an element's height, so a longer grid scrolls faster
const SPARE_ROWS = 50;
const SPARE_COLUMNS = 6;
const TITLE_ROWS = 3;
const MOST_PINNED = 5;
const PINNED_SHARE = 0.55; // of the viewport
const NOTHING = [0, 0, 0, 0];

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const holds = (area, row, column) =>
  area[0] <= row && row < area[2] && area[1] <= column && column < area[3];
const union = (a, b) => a.map((edge, i) => (i < 2 ? Math.min : Math.max)(edge, b[i]));
const areaOf = (cell) => cell.dataset.area.split(",").map(Number);
const span = (start, stop) => Array.from({ length: Math.max(stop - start, 0) }, (_, i) => start + i);

function child(parent, className) {
  return parent.appendChild(Object.assign(document.createElement("div"), { className }));
}

function textWidth(cell) {
  const range = document.createRange();
  range.selectNodeContents(cell.firstChild);
  return Math.ceil(range.getBoundingClientRect().width + parseFloat(getComputedStyle(cell).textIndent));
}

export class Grid {
  #viewport;
  #extent;
  #window;
  #box;
  #handlers;
  #source = null;
  #widths = [];
  #offsets = [0];
  #sizes = new Map(); // by source: the widths that were fitted, and those that were dragged
  #table = null;
  #pinned = NOTHING;
  #drawn = null;
  #lines = [[], []]; // the rows and the columns that are drawn
  #drawing = false;
  #cells = [];
  #marks = new Map();
  #anchor = [0, 0];
  #head = [0, 0];
  #whole;
  #isDragging = false;
  selection = null;

  /** Handlers: select(row, column), point(row, column) or point(), heading(column), fail(error). */
  constructor(viewport, handlers) {
    this.#viewport = viewport;
    this.#handlers = handlers;
    this.#extent = child(viewport, "extent");
    this.#window = child(this.#extent, "window");
    this.#box = child(this.#extent, "selection");
    viewport.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.pin(this.#table)).observe(viewport);
    viewport.addEventListener("keydown", (event) => this.#press(event));
    viewport.addEventListener("mousedown", (event) => this.#click(event));
    viewport.addEventListener("dblclick", (event) => this.#fitFully(event));
    viewport.addEventListener("mouseover", (event) => this.#hover(event));
    viewport.addEventListener("mouseleave", () => handlers.point());
    addEventListener("mouseup", () => (this.#isDragging = false));
  }

  /**
   * Show {key, rows, widths, last, load(area, pinned), text(area)}.
   * A source with the same key keeps the user's place.
   */
  show(source) {
    const isSame = source.key === this.#source?.key;
    this.#source = source;
    if (!this.#sizes.has(source.key)) this.#sizes.set(source.key, { fitted: {}, dragged: {} });
    this.#drawn = null;
    if (!isSame) {
      this.#window.replaceChildren();
      [this.#cells, this.#lines, this.#table, this.#pinned] = [[], [[], []], null, NOTHING];
      this.#marks.clear();
      this.#viewport.scrollTo(0, 0);
    }
    if (!isSame || this.selection?.[2] > source.rows || this.selection?.[3] > source.widths.length) {
      this.select(null);
    }
    this.#measure();
    this.#extent.style.height = `${Math.min((source.rows + 1) * ROW, TALLEST)}px`;
    this.#draw();
  }

  /** Keep the headers of a table, {area, headers}, in view while its body is. */
  pin(table) {
    const [view, before] = [this.#viewport, String(this.#pinned)];
    let [top, left, bottom, right] = table?.headers ?? NOTHING;
    const rows = Math.floor((view.clientHeight * PINNED_SHARE) / ROW);
    top = Math.max(top, bottom - Math.min(rows, MOST_PINNED));
    right = Math.min(right, left + MOST_PINNED);
    const room = view.clientWidth * PINNED_SHARE;
    while (right > left && this.#offsets[right] - this.#offsets[left] > room) right--;
    [this.#table, this.#pinned] = [table, [top, left, bottom, right]];
    if (String(this.#pinned) !== before) this.#drawn = null;
    this.#draw();
  }

  /** Select an area, or nothing, without telling the handlers. */
  select(area) {
    [this.selection, this.#whole] = [area, undefined];
    this.#anchor = this.#head = area?.slice(0, 2) ?? [0, 0];
    if (this.#source) this.#place();
  }

  /** Give a class to the cells at some [row, column] positions, and take it from the others. */
  mark(name, positions) {
    this.#marks.set(name, new Set(positions.map(String)));
    this.#paint(name);
  }

  #paint(name) {
    const keys = this.#marks.get(name);
    for (const [cell, [row, column]] of this.#cells) {
      cell.classList.toggle(name, keys.has(`${row},${column}`));
    }
  }

  /** Scroll just far enough to show a cell, clear of the pinned headers. */
  reveal(row, column) {
    const [view, offsets, [top, left, bottom, right]] = [this.#viewport, this.#offsets, this.#pinned];
    const above = row >= bottom ? bottom - top : 0;
    const beside = column >= right ? offsets[right] - offsets[left] : 0;
    const y = clamp(this.#top(), (row + 2) * ROW - view.clientHeight, (row - above) * ROW);
    const end = offsets[column + 1] + GUTTER - view.clientWidth;
    const x = Math.min(Math.max(view.scrollLeft, end), offsets[column] - beside);
    view.scrollTo(x, y / this.#speed());
  }

  /** Scroll an area, with the title above it, to the top, unless it starts high enough as it is. */
  revealArea([top, left, , right]) {
    const [view, y] = [this.#viewport, Math.max(top - TITLE_ROWS, 0) * ROW];
    if (y < this.#top() || y > this.#top() + view.clientHeight / 4) view.scrollTop = y / this.#speed();
    const end = this.#offsets[right] + GUTTER - view.clientWidth;
    view.scrollLeft = Math.min(Math.max(view.scrollLeft, end), this.#offsets[left]);
  }

  #speed() {
    const [full, shown] = [(this.#source.rows + 1) * ROW, this.#viewport.clientHeight];
    return full > TALLEST ? (full - shown) / (TALLEST - shown) : 1;
  }

  #top() {
    return this.#viewport.scrollTop * this.#speed();
  }

  #around(spareRows, spareColumns) {
    const view = this.#viewport;
    const columnAt = (x) => this.#offsets.findLastIndex((offset) => offset <= x);
    return [
      Math.max(Math.floor(this.#top() / ROW) - spareRows, 0),
      Math.max(columnAt(view.scrollLeft) - spareColumns, 0),
      Math.min(Math.ceil((this.#top() + view.clientHeight) / ROW) + spareRows, this.#source.rows),
      Math.min(columnAt(view.scrollLeft + view.clientWidth) + 1 + spareColumns, this.#widths.length),
    ];
  }

  async #draw() {
    if (!this.#source) return;
    this.#place();
    const needed = this.#around(SPARE_ROWS / 2, 1);
    const isDrawn = this.#drawn && String(union(this.#drawn, needed)) === String(this.#drawn);
    if (isDrawn || this.#drawing) return;
    const [source, pinned] = [this.#source, this.#pinned];
    const area = this.#around(SPARE_ROWS, SPARE_COLUMNS);
    this.#drawing = true;
    try {
      const html = await source.load(area, pinned);
      if (source === this.#source && String(pinned) === String(this.#pinned)) this.#fill(html, area);
    } catch (error) {
      if (source === this.#source) return this.#handlers.fail(error);
    } finally {
      this.#drawing = false;
    }
    this.#draw();
  }

  #fill(html, area) {
    this.#window.innerHTML = html; // the server has escaped all text
    this.#drawn = area;
    this.#lines = [0, 1].map((axis) => [
      ...span(this.#pinned[axis], Math.min(this.#pinned[axis + 2], area[axis])),
      ...span(area[axis], area[axis + 2]),
    ]);
    this.#cells = [...this.#window.querySelectorAll("td")].map((cell) => [cell, areaOf(cell)]);
    for (const head of this.#window.querySelectorAll("th[scope=col]")) child(head, "grip");
    for (const name of this.#marks.keys()) this.#paint(name);
    this.#measure();
    this.#fit();
  }

  /** List the drawn cells that have text of their own to fit, with their columns. */
  #texts() {
    const heads = [...this.#window.querySelectorAll("th[scope=col]")];
    return [
      ...heads.map((head, i) => [head, [0, this.#lines[1][i], 0, this.#lines[1][i] + 1]]),
      ...this.#cells,
    ].filter(([cell]) => cell.firstChild?.nodeType === Node.TEXT_NODE);
  }

  /** Widen the columns whose text is cut off. Only the browser knows how wide its fonts are. */
  #fit() {
    const { fitted } = this.#sizes.get(this.#source.key);
    for (const [cell, [, left, , right]] of this.#texts()) {
      if (cell.scrollWidth <= cell.clientWidth) continue;
      const others = this.#offsets[right - 1] - this.#offsets[left];
      const needed = Math.min(textWidth(cell) + PADDING - others, WIDEST);
      fitted[right - 1] = Math.max(fitted[right - 1] ?? 0, needed);
    }
    this.#measure();
  }

  #fitFully(event) {
    if (!event.target.matches(".grip")) return;
    const column = this.#lines[1][event.target.parentElement.cellIndex - 1];
    const own = this.#texts().filter(([, area]) => area[1] === column && area[3] === column + 1);
    this.#resize(column, Math.max(...own.map(([cell]) => textWidth(cell))) + PADDING);
  }

  #resize(column, width) {
    this.#sizes.get(this.#source.key).dragged[column] = Math.max(width, NARROWEST);
    this.#measure();
    this.pin(this.#table);
  }

  #drag(column, start) {
    const [width, dragging] = [this.#widths[column], new AbortController()];
    const move = (event) => this.#resize(column, width + event.clientX - start);
    addEventListener("mousemove", move, { signal: dragging.signal });
    addEventListener("mouseup", () => dragging.abort(), { once: true });
  }

  /** Work out the widths of the columns, and lay out what is drawn by them. */
  #measure() {
    const { fitted, dragged } = this.#sizes.get(this.#source.key);
    this.#widths = this.#source.widths.map((width, i) => dragged[i] ?? Math.max(width, fitted[i] ?? 0));
    this.#offsets = [0];
    for (const width of this.#widths) this.#offsets.push(this.#offsets.at(-1) + width);
    this.#extent.style.width = `${GUTTER + this.#offsets.at(-1)}px`;
    const table = this.#window.firstElementChild;
    if (!table || !this.#drawn) return;
    const widths = [GUTTER, ...this.#lines[1].map((column) => this.#widths[column])];
    table.querySelectorAll("col").forEach((col, i) => (col.style.width = `${widths[i]}px`));
    table.style.width = `${widths.reduce((a, b) => a + b)}px`;
    this.#stick(table);
    this.#place();
  }

  #stick(table) {
    const [top, left, bottom, right] = this.#pinned;
    const stick = (cell, side, offset) => {
      cell.classList.add(`pinned-${side}`);
      cell.style.setProperty(`--${side}`, `${offset}px`);
    };
    const toTop = (cell, row) => stick(cell, "top", (row - top + 1) * ROW);
    const toLeft = (cell, column) =>
      stick(cell, "left", GUTTER + this.#offsets[column] - this.#offsets[left]);
    for (const [cell, area] of this.#cells) {
      if (area[2] > top && area[2] <= bottom) toTop(cell, Math.max(area[0], top));
      if (area[1] >= left && area[3] <= right && !cell.matches(".spills")) toLeft(cell, area[1]);
    }
    this.#lines[0].forEach((row, i) => {
      if (top <= row && row < bottom) toTop(table.tBodies[0].rows[i].cells[0], row);
    });
    this.#lines[1].forEach((column, i) => {
      if (left <= column && column < right) toLeft(table.tHead.rows[0].cells[i + 1], column);
    });
  }

  #place() {
    const [view, offsets] = [this.#viewport, this.#offsets];
    const lag = view.scrollTop - this.#top();
    if (this.#drawn) {
      const [rows, columns] = this.#lines.map((own, axis) => own.filter((i) => i < this.#drawn[axis]));
      const before = columns.reduce((sum, column) => sum + this.#widths[column], 0);
      this.#window.style.top = `${(this.#drawn[0] - rows.length) * ROW + lag}px`;
      this.#window.style.left = `${offsets[this.#drawn[1]] - before}px`;
    }
    const [pinned, area] = [this.#pinned, this.#table?.area ?? NOTHING];
    const [down, along] = [this.#top() / ROW, view.scrollLeft];
    const isInView = down + pinned[2] - pinned[0] < area[2] && along < offsets[area[3] - 1];
    view.classList.toggle("pins-top", isInView && down > pinned[0]);
    view.classList.toggle("pins-left", isInView && along > offsets[pinned[1]]);
    this.#box.hidden = !this.selection;
    if (!this.selection) return;
    const [top, left, bottom, right] = this.selection;
    const y = (row) => clamp((row + 1) * ROW + lag, 0, TALLEST);
    Object.assign(this.#box.style, {
      top: `${y(top) - 1}px`,
      height: `${y(bottom) - y(top) + 1}px`,
      left: `${GUTTER + offsets[left] - 1}px`,
      width: `${offsets[right] - offsets[left] + 1}px`,
    });
  }

  /** Give the area of the merged cell at a place or, going by whole lines, of the place alone. */
  #areaAt([row, column], isByLine = false) {
    const found = isByLine ? null : this.#cells.find(([, area]) => holds(area, row, column));
    return found?.[1] ?? [row, column, row + 1, column + 1];
  }

  /** Select from the anchor to `head`. `whole` is 0 for whole columns, 1 for whole rows. */
  #select(head, extend, whole) {
    [this.#head, this.#whole] = [head, whole];
    if (!extend) this.#anchor = head;
    const sizes = [this.#source.rows, this.#widths.length];
    const at = (place) => this.#areaAt(place, whole !== undefined);
    this.selection = union(at(this.#anchor), at(head));
    if (whole !== undefined) [this.selection[whole], this.selection[whole + 2]] = [0, sizes[whole]];
    this.#place();
    this.#handlers.select(...this.#areaAt(this.#anchor).slice(0, 2));
  }

  #click(event) {
    const cell = event.target.closest("td, th");
    if (!cell || event.button !== 0) return;
    const [rows, columns] = this.#lines;
    const [top, left] = this.#around(0, 0);
    const column = columns[cell.cellIndex - 1];
    this.#isDragging = !event.target.matches(".grip");
    if (!this.#isDragging) {
      this.#drag(column, event.clientX);
    } else if (cell.matches("td")) {
      this.#select(areaOf(cell).slice(0, 2), event.shiftKey);
    } else if (cell.scope === "row") {
      this.#select([rows[cell.parentElement.sectionRowIndex], left], event.shiftKey, 1);
    } else if (cell.scope === "col" && this.#handlers.heading) {
      event.preventDefault();
      this.#isDragging = false;
      this.#handlers.heading(column);
    } else if (cell.scope === "col") {
      this.#select([top, column], event.shiftKey, 0);
    }
  }

  #hover(event) {
    const cell = event.target.closest("td");
    if (!cell) return;
    const text = cell.firstElementChild ?? cell;
    cell.title = text.scrollWidth > text.clientWidth ? text.textContent : "";
    const place = areaOf(cell).slice(0, 2);
    if (this.#isDragging && this.selection) this.#select(place, true, this.#whole);
    else this.#handlers.point(...place);
  }

  #copy() {
    // Browsers want the write to start at once, while the key is down; its text may follow.
    const text = this.#source.text(this.selection).then((own) => new Blob([own], { type: "text/plain" }));
    const writing = navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
    Promise.all([text, writing]).catch(this.#handlers.fail);
  }

  #press(event) {
    if (!this.#source?.rows || event.altKey) return;
    const far = event.ctrlKey || event.metaKey;
    const [row, column] = this.#head;
    const isByLine = event.shiftKey && this.#whole !== undefined;
    const [top, left, bottom, right] = this.#areaAt(this.#head, isByLine);
    const [lastRow, lastColumn] = this.#source.last;
    const page = Math.floor(this.#viewport.clientHeight / ROW) - 2;
    const target = {
      ArrowUp: [far ? 0 : top - 1, column],
      ArrowDown: [far ? lastRow : bottom, column],
      ArrowLeft: [row, far ? 0 : left - 1],
      ArrowRight: [row, far ? lastColumn : right],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: [far ? 0 : row, 0],
      End: [far ? lastRow : row, lastColumn],
    }[event.key];
    if (target) {
      const sizes = [this.#source.rows, this.#widths.length];
      const head = target.map((line, axis) => clamp(line, 0, sizes[axis] - 1));
      this.#select(head, event.shiftKey, isByLine ? this.#whole : undefined);
      this.reveal(...head);
    } else if (event.key === " " && (far || event.shiftKey)) {
      this.#select(this.#head, true, far ? 0 : 1);
    } else if (far && event.key === "a") {
      this.#anchor = [0, 0];
      this.#select([lastRow, lastColumn], true);
    } else if (far && event.key === "c" && this.selection) {
      this.#copy();
    } else if (!far && (event.key === "<" || event.key === ">")) {
      this.#resize(column, this.#widths[column] + (event.key === ">" ? 40 : -40));
    } else if (event.key === "F2" || event.key === "Enter") {
      this.#handlers.heading?.(column);
    } else {
      return;
    }
    event.preventDefault();
  }
}
