// Shows the frames that were recorded. Every text goes into the page as a text node.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const pictures = document.querySelectorAll("#pictures template");
const slider = document.getElementById("slider");
const LONG_WORD = /\S{24}/;

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

// Scrolls only this pane, where scrollIntoView would move the whole page on a phone.
function reveal(scroller, top, bottom) {
  const margin = scroller.clientHeight / 5;
  if (top < scroller.scrollTop + margin / 2 ||
      bottom > scroller.scrollTop + scroller.clientHeight - margin / 2) {
    scroller.scrollTop = top - margin;
  }
}

// One run's panes.
class View {
  constructor(number) {
    this.root = document.getElementById("view").content.firstElementChild.cloneNode(true);
    this.chooser = this.find("select");
    this.chooser.hidden = data.runs.length === 1;
    for (const run of data.runs) this.chooser.add(new Option(`Outcome ${run.number}: ${run.summary}`));
    this.chooser.addEventListener("change", () => {
      this.load(this.chooser.selectedIndex);
      goTo(step);
    });
    this.load(number);
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  load(number) {
    this.number = this.chooser.selectedIndex = number;
    this.run = data.runs[number];
    this.script = null;
    this.marked = [];
    this.find(".output pre").replaceChildren();
    this.find(".cut").hidden = !this.run.cut;
    this.find(".cut").textContent = this.run.cut;
    const [lanes, body, legend] = pictures[number].content.cloneNode(true).children;
    this.find(".uncovered svg")?.remove();
    this.find(".lanes").replaceChildren(lanes);
    this.find(".uncovered").append(body);
    this.find(".legend").replaceChildren(legend);
    this.find(".picture").style.setProperty("--width", this.run.width);
  }

  show(wanted) {
    const frames = this.run.frames;
    const index = Math.min(wanted, frames.length - 1);
    const frame = frames[index];
    const before = frames[Math.max(0, Math.min(wanted - 1, index))];
    this.find(".caption b").textContent = wanted > index ? "" : frame.session;
    this.find(".caption code").textContent = wanted > index ? "This order has ended." : frame.caption;
    this.find(".caption").classList.toggle("races", frame.races && wanted === index);
    this.find("time").textContent = frame.time;
    this.showScript(frame);
    this.showDiagram(frame, before);
    this.showState(frame, before);
    this.showOutput(frame, before);
  }

  showScript(frame) {
    const list = this.find(".script ol");
    const [name, lines] = data.scripts[frame.script] ?? ["", []];
    if (this.script !== frame.script) {
      this.script = frame.script;
      this.find(".script h2").textContent = name;
      list.replaceChildren();
      for (const pieces of lines) {
        const line = list.appendChild(element("li", ""));
        for (const [kind, text] of pieces) {
          line.append(kind ? element("span", text, `sql-${kind}`) : text);
        }
      }
    }
    for (const line of this.marked) line.removeAttribute("aria-current");
    const [first, last] = frame.lines;
    this.marked = first ? Array.prototype.slice.call(list.children, first - 1, last) : [];
    for (const line of this.marked) line.setAttribute("aria-current", "step");
    if (this.marked.length) {
      const end = this.marked.at(-1);
      reveal(list.parentElement, this.marked[0].offsetTop, end.offsetTop + end.offsetHeight);
    }
  }

  showDiagram(frame, before) {
    const style = this.find(".uncovered").style;
    style.setProperty("--bottom", frame.bottom || 1);
    style.setProperty("--old", frame.bottom ? `${(100 * before.bottom) / frame.bottom}%` : "100%");
    const scroller = this.find(".diagram .scroller");
    scroller.scrollTop = scroller.scrollHeight;
    // A step that draws nothing stays where the last one that drew something was.
    const drawn = this.run.frames.find((each) => each.bottom === frame.bottom) ?? frame;
    const scale = scroller.scrollWidth / this.run.width;
    scroller.scrollLeft = drawn.middle * scale - scroller.clientWidth / 2;
  }

  showState(frame, before) {
    const key = (title, row) => JSON.stringify([title, row]);
    const old = new Set();
    for (const [title, , rows] of before.panels.map((number) => this.run.panels[number])) {
      for (const row of rows) old.add(key(title, row));
    }
    const tables = frame.panels.map((number) => {
      const [title, headings, rows, isCut] = this.run.panels[number];
      const table = element("table", "");
      table.createCaption().textContent = title;
      if (rows.length) {
        table.createTHead().insertRow().append(...headings.map((each) => element("th", each)));
      }
      const body = table.createTBody();
      for (const row of rows) {
        const line = body.insertRow();
        line.append(...row.map((each) => element("td", each, LONG_WORD.test(each) && "long")));
        line.classList.toggle("new", !old.has(key(title, row)));
      }
      if (isCut || !rows.length) {
        const remark = element("td", isCut ? "and more" : "empty", "nothing");
        remark.colSpan = headings.length;
        body.insertRow().append(remark);
      }
      return table;
    });
    const scroller = this.find(".state .scroller");
    scroller.replaceChildren(...tables);
    const news = scroller.querySelector("tr.new")?.closest("table");
    if (news) reveal(scroller, news.offsetTop, news.offsetTop + news.offsetHeight);
  }

  showOutput(frame, before) {
    const pane = this.find(".output pre");
    for (const each of pane.querySelectorAll(".new")) each.classList.remove("new");
    for (let count = pane.childElementCount; count > frame.outputs; count--) pane.lastChild.remove();
    for (const [isRemark, text] of this.run.outputs.slice(pane.childElementCount, frame.outputs)) {
      pane.append(element("span", text, isRemark && "remark"));
    }
    for (let index = before.outputs; index < frame.outputs; index++) {
      pane.children[index].classList.add("new");
    }
    pane.scrollTop = pane.scrollHeight;
  }
}

function listOutcomes() {
  const outcomes = document.getElementById("outcomes");
  outcomes.hidden = !data.verdict.length;
  outcomes.firstElementChild.textContent = data.verdict.join(" ");
  for (const run of data.runs) {
    const item = element("li", run.summary, run.isBad && "bad");
    item.value = run.number;
    item.append(...run.notes.map((note) => element("p", note)));
    outcomes.lastElementChild.append(item);
  }
}

// A good outcome on the left, and a bad one on the right.
function firstChoices() {
  if (data.runs.length === 1) return [0];
  const bad = data.runs.findIndex((run) => run.isBad);
  const good = Math.max(0, data.runs.findIndex((run) => !run.isBad));
  return [good, bad >= 0 && bad !== good ? bad : Number(!good)];
}

function lastStep() {
  return Math.max(...views.map((view) => view.run.frames.length - 1));
}

function firstDifference() {
  const [left, right] = views.map((view) => view.run.frames);
  const differs = (frame, index) =>
    frame.session !== right[index]?.session || frame.caption !== right[index]?.caption;
  const found = left.findIndex(differs);
  return found < 0 ? left.length : found;
}

function show(wanted) {
  const last = lastStep();
  step = Math.max(0, Math.min(wanted, last));
  slider.max = last;
  slider.value = step;
  document.getElementById("position").textContent = `Step ${step} of ${last}`;
  for (const [id, end] of [["first", 0], ["back", 0], ["forward", last], ["last", last]]) {
    document.getElementById(id).setAttribute("aria-disabled", step === end);
  }
  for (const view of views) view.show(step);
}

function goTo(wanted) {
  document.getElementById("outcomes").open = false; // the panes need its room
  show(wanted);
  const outcomes = views.length > 1 ? `&outcomes=${views.map((view) => view.number + 1)}` : "";
  // Browsers refuse to change the address as often as a held key or a slider asks.
  clearTimeout(addressing);
  addressing = setTimeout(() => history.replaceState(null, "", `#step=${step}${outcomes}`), 100);
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  (address.get("outcomes") ?? "").split(",").forEach((text, index) => {
    if (views[index] && data.runs[Number(text) - 1]) views[index].load(Number(text) - 1);
  });
  show(Number.parseInt(address.get("step"), 10) || 0);
}

const moves = {
  first: () => 0,
  back: () => step - 1,
  forward: () => step + 1,
  last: lastStep,
  difference: firstDifference,
};
// A presenter's clicker sends Page Up and Page Down.
const keys = {
  Home: "first",
  ArrowLeft: "back",
  PageUp: "back",
  ArrowRight: "forward",
  PageDown: "forward",
  End: "last",
};

let step = 0;
let addressing;
const views = firstChoices().map((number) => new View(number));
document.querySelector("main").append(...views.map((view) => view.root));
document.querySelector("main").classList.toggle("pair", views.length > 1);
document.getElementById("difference").hidden = views.length === 1;
listOutcomes();
followAddress();

for (const [id, move] of Object.entries(moves)) {
  document.getElementById(id).addEventListener("click", () => goTo(move()));
}
slider.addEventListener("input", () => goTo(slider.valueAsNumber));
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (Object.hasOwn(keys, event.key) && !isModified && event.target.tagName !== "SELECT") {
    event.preventDefault();
    goTo(moves[keys[event.key]]());
  }
});
addEventListener("beforeprint", () => {
  document.getElementById("outcomes").open = true;
  for (const view of views) view.show(lastStep());
});
addEventListener("afterprint", () => show(step));
