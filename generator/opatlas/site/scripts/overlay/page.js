// The overlay page: the choice of ops and of x, which lives in the address, and what is drawn of it.
// The page itself loads this, so instant navigation runs it again at each visit.
(() => {
  "use strict";

  const section = document.querySelector(".oa-overlay");
  if (!section) return; // the reader has moved on
  const { curveOf, numberText, plot, swatch, trace, traceDifference } = window.opatlasOverlay;
  const MOST_OPS = 6;
  const FARTHEST = 1e100;
  const part = (name) => section.querySelector(`.oa-overlay-${name}`);
  const fields = Object.fromEntries(all("[name]", section).map((field) => [field.name, field]));
  const path = location.pathname;

  const button = (text, onclick, properties) =>
    create("button", { type: "button", className: "oa-button", onclick, ...properties }, text);

  // The ops

  // A backward kernel gives numbers outside the op's domain too, where nothing has a derivative.
  function withCurves(op) {
    const [value, slope] = [op.value, op.slope].map((program) => program && curveOf(program));
    const at = (x) => (Number.isNaN(value.at(x)) ? NaN : slope.at(x));
    return { ...op, value, slope: slope && { at, named: [...value.named, ...slope.named] } };
  }

  const ops = JSON.parse(section.dataset.ops).map(withCurves);

  // An op that cannot be drawn has only its names, so that the page can say why.
  function named(name) {
    const found = opsNamed(name)[0]?.op;
    return ops.find((op) => op.id === name) ?? ops.find((op) => op.id === found?.id) ?? found;
  }

  // The mean distance between two ops on [−4, 4]. It is 1 at most, as where only one has a value.
  const probes = Array.from({ length: 64 }, (_, i) => (i - 31.5) / 8);
  const probed = new Map(ops.map((op) => [op, probes.map(op.value.at)]));
  function distance(a, b) {
    const gap = (y, z) => (Object.is(y, z) ? 0 : Math.abs(y - z) < 1 ? Math.abs(y - z) : 1);
    return probed.get(a).reduce((sum, y, i) => sum + gap(y, probed.get(b)[i]), 0) / probes.length;
  }

  // Of the largest category, the two closest ops that the eye can tell apart.
  function firstChoice() {
    const kin = ops.map((op) => ops.filter((other) => other.category === op.category));
    const largest = kin.reduce((a, b) => (b.length > a.length ? b : a));
    const pairs = largest.flatMap((a, i) => largest.slice(i + 1).map((b) => [a, b]));
    const apart = pairs.filter((pair) => distance(...pair) > 0.07);
    return apart.sort((a, b) => distance(...a) - distance(...b))[0] ?? ops.slice(0, 2);
  }

  // The choice. `range` and `x` are null until the reader sets them.

  let chosen, range, x, notices, panels, afterPress;

  function add(name) {
    const op = named(name);
    if (!op) notices.push(`There is no op “${name}” on this site.`);
    else if (!op.value) notices.push(`${op.name} is not an op of one input, so it cannot be drawn here.`);
    else if (chosen.includes(op)) notices.push(`${op.name} is already chosen.`);
    else if (chosen.length === MOST_OPS) notices.push(`${op.name} is left out: ${MOST_OPS} ops fit at a time.`);
    else return chosen.push(op);
    return 0;
  }

  // An op's own plot may reach far out to show a faint slope. That would flatten the others.
  function usualRange() {
    const width = (op) => op.range[1] - op.range[0];
    const widest = Math.max(25, 4 * Math.min(...chosen.map(width)));
    const ranges = chosen.filter((op) => width(op) <= widest).map((op) => op.range);
    return chosen.length ? [Math.min(...ranges.map(([from]) => from)), Math.max(...ranges.map(([, to]) => to))] : [-4, 4];
  }
  const shownRange = () => range ?? usualRange();
  const numberIn = (text) => (text.trim() ? Number(text.replace("−", "-")) : NaN);

  function setRange(...texts) {
    const [from, to] = texts.map(numberIn);
    const size = Math.max(Math.abs(from), Math.abs(to));
    const asked = `x cannot run from “${texts[0]}” to “${texts[1]}”`;
    if (!(from < to)) notices.push(`${asked}: give two numbers, the lower first.`);
    else if (size > FARTHEST) notices.push(`${asked}: stay within ±${numberText(FARTHEST)}.`);
    else if (to - from < Math.max(size * 1e-9, 1 / FARTHEST)) notices.push(`${asked}: that is too narrow to draw.`);
    else range = [from, to];
  }

  // The x at a share of the range, with no more digits than the plot can tell apart.
  function inputAt(share) {
    const [from, to] = shownRange();
    const unit = 10 ** Math.floor(Math.log10((to - from) / 400));
    const rounded = Number((Math.round((from + share * (to - from)) / unit) * unit).toPrecision(15));
    return Math.max(from, Math.min(rounded, to));
  }
  const shownX = () => x ?? inputAt(0.625);

  // The address

  function readAddress() {
    const query = new URLSearchParams(location.search);
    [chosen, range, x, notices] = [query.has("ops") ? [] : firstChoice(), null, null, []];
    const names = query.getAll("ops").flatMap((list) => list.split(","));
    names.map((name) => name.trim()).filter(Boolean).forEach(add);
    if (query.has("from") || query.has("to")) {
      setRange(...["from", "to"].map((end, i) => query.get(end) ?? `${usualRange()[i]}`));
    }
    if (Number.isFinite(numberIn(query.get("x") ?? ""))) x = numberIn(query.get("x"));
    else if (query.has("x")) notices.push(`“${query.get("x")}” is not a number, so x is not set to it.`);
    keepChoicesInLinks();
    draw();
  }

  function writeAddress() {
    const address = new URL(location.href);
    const values = { ops: chosen.map((op) => op.id).join(), from: range?.[0], to: range?.[1], x };
    for (const [name, value] of Object.entries(values)) {
      if (value === null || value === undefined) address.searchParams.delete(name);
      else address.searchParams.set(name, value);
    }
    address.search = address.search.replaceAll("%2C", ",");
    replaceAddress(address);
    keepChoicesInLinks();
  }

  function change(edit) {
    notices = [];
    edit();
    writeAddress();
    draw();
  }

  function moveTo(input) {
    x = input;
    writeAddress();
    showCursor();
  }

  // Drawing

  // The button that was pressed is drawn anew, so the focus needs a place to go.
  function changeOps(edit) {
    change(edit);
    part("chosen").focus({ preventScroll: true });
  }

  function drawChoice() {
    part("notices").replaceChildren(...notices.map((text) => create("p", { className: "oa-notice" }, text)));
    part("chosen").replaceChildren(
      ...chosen.map((op, slot) => {
        const others = chosen.filter((other) => other !== op);
        const link = part("links").querySelector(`[data-op="${op.id}"]`).cloneNode(true);
        const base = button("make base", () => changeOps(() => (chosen = [op, ...others])), { ariaLabel: `${op.name}: make base of the differences` });
        const remove = button("×", () => changeOps(() => (chosen = others)), { ariaLabel: `Remove ${op.name}` });
        return create("li", {}, swatch(slot), link, slot ? base : "", remove);
      }),
    );
    const rest = chosen.length && chosen.length < MOST_OPS ? ops.filter((op) => !chosen.includes(op)) : [];
    const near = rest.sort((a, b) => distance(a, chosen[0]) - distance(b, chosen[0])).slice(0, 4);
    const offers = near.map((op) => button(`+ ${op.name}`, () => changeOps(() => add(op.id)), { ariaLabel: `Add ${op.name}` }));
    const lead = near.length ? `Closest to ${chosen[0].name}:` : chosen.length ? "" : "Add an op to see its curve.";
    part("near").replaceChildren(lead, ...offers);
    [fields.from.value, fields.to.value] = shownRange();
  }

  function largestInWords({ largest }) {
    if (!largest) return ["No sampled input gives both a finite value."];
    const { y, place } = largest;
    if (!y) return ["Equal at every sampled input where both are finite."];
    const digits = 4 + Math.max(0, Math.ceil(Math.log10(Math.abs(largest.x) / (shownRange()[1] - shownRange()[0]))));
    const where = button(`x = ${numberText(place?.x ?? largest.x, digits)}`, () => moveTo(place?.isPole ? place.x : largest.x));
    if (place?.isPole) return ["No largest: a pole or an overflow at ", where];
    return ["Largest ", create("b", {}, numberText(y, 4)), place && place.x !== largest.x ? " beside " : " at ", where];
  }

  function drawPanel(panel, traces) {
    const isDifference = "difference" in panel.dataset;
    const curves = chosen.map((op, slot) => ({ op, slot, trace: traces[panel.dataset.curve][slot] }));
    const [base, ...others] = curves;
    const differences = () => others.map((one) => ({ ...one, trace: one.trace && base.trace && traceDifference(one.trace, base.trace) }));
    const series = isDifference ? differences() : curves;
    panel.hidden = !series.length;
    if (panel.hidden) return [];
    if (isDifference) panel.querySelector("span").textContent = `minus ${base.op.name}'s`;
    const rows = series.map(({ op, slot, trace }) => {
      const reading = create("span", { className: "oa-overlay-reading" }, "no backward kernel");
      const row = create("li", {}, swatch(slot), create("span", {}, op.name), reading);
      if (isDifference && trace) row.append(create("span", { className: "oa-overlay-largest" }, ...largestInWords(trace)));
      row.dataset.op = op.id;
      return { row, reading, trace };
    });
    const where = create("span", { className: "oa-overlay-reading" });
    panel.querySelector("ul").replaceChildren(create("li", { className: "oa-quiet" }, where), ...rows.map(({ row }) => row));

    const svg = panel.querySelector("svg");
    const { mark, shareAt } = plot(svg, series.filter(({ trace }) => trace), ...shownRange());
    svg.onpointermove = (event) => read(inputAt(shareAt(event)));
    svg.onpointerleave = () => read(shownX());
    svg.onclick = (event) => moveTo(inputAt(shareAt(event)));
    return (input) => {
      mark(input);
      where.textContent = `at x = ${numberText(input, 17)}`;
      for (const { reading, trace } of rows) if (trace) reading.textContent = numberText(trace.at(input));
    };
  }

  const read = (input) => panels.forEach((show) => show(input));

  function showCursor() {
    const [from, to] = shownRange();
    fields.x.value = shownX();
    fields.slider.value = ((shownX() - from) / (to - from)) * fields.slider.max;
    fields.slider.ariaValueText = `x = ${numberText(shownX())}`;
    read(shownX());
  }

  function draw() {
    afterPress = null;
    drawChoice();
    const traced = (curve) => chosen.map((op) => op[curve] && trace(op[curve], ...shownRange()));
    const traces = { value: traced("value"), slope: traced("slope") };
    panels = [...part("panels").children].flatMap((panel) => drawPanel(panel, traces));
    showCursor();
  }

  // The controls

  function addTyped() {
    if (fields.op.value.trim()) change(() => add(fields.op.value.trim()) && (fields.op.value = ""));
  }

  section.onsubmit = (event) => {
    event.preventDefault();
    if (event.target === part("add")) addTyped();
  };
  // A pick from the list, which is not typing, adds the op at once.
  fields.op.oninput = (event) => [undefined, "insertReplacementText"].includes(event.inputType) && addTyped();
  // A press elsewhere ends the edit. Drawing at once would replace the button that is being pressed.
  let pressed = false;
  section.onmousedown = () => {
    pressed = true;
    addEventListener("mouseup", () => setTimeout(() => ((pressed = false), afterPress?.())), { once: true });
  };
  fields.from.onchange = fields.to.onchange = () => {
    const typed = [fields.from.value, fields.to.value];
    notices = [];
    setRange(...typed);
    writeAddress();
    afterPress = () => {
      draw();
      [fields.from.value, fields.to.value] = typed; // the other end may be about to follow
    };
    if (!pressed) afterPress();
  };
  fields.usual.onclick = () => change(() => (range = null));
  fields.x.onchange = () => moveTo(Number.isFinite(fields.x.valueAsNumber) ? fields.x.valueAsNumber : null);
  const slid = () => inputAt(fields.slider.value / fields.slider.max);
  fields.slider.oninput = () => read((fields.x.value = slid()));
  fields.slider.onchange = () => moveTo(slid());

  // Instant navigation keeps the page when only the query changes, as by the menu's own link.
  const followAddress = () => section.isConnected && location.pathname === path && readAddress();
  const left = new AbortController();
  addEventListener("popstate", followAddress, { signal: left.signal });
  const subscription = window.location$?.subscribe(() => setTimeout(followAddress));

  part("view").hidden = false;
  readAddress();
  let width = part("panels").clientWidth;
  const resized = new ResizeObserver(() => {
    if (!section.isConnected) {
      resized.disconnect();
      subscription?.unsubscribe();
      left.abort();
    } else if (width !== part("panels").clientWidth) {
      width = part("panels").clientWidth;
      requestAnimationFrame(() => section.isConnected && draw());
    }
  });
  resized.observe(part("panels"));
  // After instant navigation, the style sheet that sizes the plots may arrive after this script.
  section.querySelector("link").onload = () => section.isConnected && draw();
})();
