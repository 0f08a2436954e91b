// Making elements. Text only ever becomes a text node, so no name or script can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (name === "colour")
      element.style.setProperty("--colour", `var(--${value})`);
    else if (name.startsWith("on"))
      element.addEventListener(name.slice(2), value);
    else
      element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity))
    if (child !== undefined && child !== null && child !== false) element.append(child);
  return element;
}

/** `tag` may end in classes, as in "td.text.wide". `colour` names one of the style sheet's. */
function html(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = fill(document.createElement(name), attributes, children);
  element.classList.add(...classes);
  return element;
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const code = (text) => html("code", {}, text);
const soft = (...children) => html("span.soft", {}, children);
const note = (...children) => html("p.note", {}, children);
const chip = (device) => html("span.chip", {colour: device}, device.toUpperCase());

function section(id, title, remark, ...children) {
  return html("section", {id}, html("header", {}, html("h2", {}, title), remark), children);
}

/** `parts` are pairs of a colour and a share of the full width. */
function bar(...parts) {
  return html("div.bar", {}, parts.filter(([, share]) => share > 0).map(([colour,
    share]) => html("div", {style: `width: ${100 * Math.min(share, 1)}%`, colour})));
}

/** Each is a tag, a colon and a text, as in "th.wide:Time". */
function headings(...cells) {
  return html("thead", {},
    html("tr", {},
      cells.map(
        (cell) => html(cell.slice(0, cell.indexOf(":")), {}, cell.slice(cell.indexOf(":") + 1)))));
}

/** Shows the first `most` items, and the rest on request. */
function table(head, items, makeRow, most) {
  const body = html("tbody", {}, items.slice(0, most).map(makeRow));
  const showAll = (event) => {
    body.replaceChildren(...items.map(makeRow));
    event.target.remove();
  };
  return html("div.scrolls", {}, html("table", {}, head, body),
    items.length > most && html("button", {onclick: showAll}, `Show all ${count(items.length)}`));
}

/** Calls `draw` with the element's width, once it has one and whenever that changes. */
function whenSized(element, draw) {
  let drawn = 0;
  const redraw = () => {
    if (element.clientWidth > 0 && element.clientWidth !== drawn)
      draw((drawn = element.clientWidth));
  };
  queueMicrotask(redraw);
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(element);
}

function showTip(event, ...lines) {
  const tip = document.getElementById("tip");
  tip.replaceChildren(
    ...lines.flat().filter(Boolean).map((line, i) => html(i === 0 ? "b" : "div", {}, line)));
  tip.hidden = false;
  tip.style.left = "0";
  const left =
    Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 6);
  const fitsBelow = event.clientY + 20 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(left, 0)}px`;
  tip.style.top = `${fitsBelow ? event.clientY + 18 : event.clientY - tip.offsetHeight - 10}px`;
}

function hideTip() {
  document.getElementById("tip").hidden = true;
}
