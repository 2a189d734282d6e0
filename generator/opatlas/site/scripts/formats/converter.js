// The converter of the formats page. Its state is the address: `?x=0.1`, or `?format=e4m3&bits=0x7e`.

const FIRST_NUMBER = "0.1";
const VALUE_DIGITS = 24;

function whatHappened(x, stored, { code, tie, overflows }, format) {
  if (isNan(x)) return format.hasNan ? "" : "it has no NaN";
  if (isNan(stored)) return "it has no sign";
  if (overflows) return format.saturates ? "saturates" : "overflows";
  if (x.top && !stored.top) return "underflows";
  if (!x.top && stored.top) return "it has no zero";
  const isSubnormal = stored.top && (code & ~format.signBit) < twoTo(format.mantissaBits) && format.mantissaBits;
  return [isSubnormal && "subnormal", tie && "a tie, to even"].filter(Boolean).join(", ");
}

function errorText(x, stored, { overflows }, format) {
  if (!x.bottom || !stored.bottom) return x.bottom === stored.bottom && x.top === stored.top ? "none" : "not finite";
  const error = difference(stored, x);
  if (!error.top) return "none";
  const size = { ...error, negative: false };
  const parts = x.top ? [`relative ${numberText(exact(false, size.top * x.bottom, size.bottom * x.top), 3, true)}`] : [];
  // Beyond the largest value there are no steps to count.
  if (!overflows) parts.push(`${numberText(scaled(size, -stepAt(x, format)), 3, true)} ULP`);
  return `${error.negative ? "" : "+"}${numberText(error, 3, true)} (${parts.join(", ")})`;
}

// One format's card. It is made once and filled again, so that a pressed button keeps the focus.
function formatCard(format, choose) {
  let code;
  const made = (tag, className, ...children) => create(tag, { className }, ...children);
  const bits = Array.from({ length: format.bits }, (_, i) => {
    const place = format.bits - 1 - i;
    const kind = format.signed && !i ? "sign" : place < format.mantissaBits ? "mantissa" : "exponent";
    const onclick = () => choose(format, code ^ twoTo(place));
    return create("button", { type: "button", className: `oa-${kind}`, tabIndex: i ? -1 : 0, ariaLabel: `Bit ${place}, ${kind}`, onclick });
  });
  const strip = Object.assign(made("div", "oa-bits", ...bits), { role: "toolbar", ariaLabel: `The bits of ${format.name}` });
  // One stop for the Tab key, and the arrows move within it.
  strip.onkeydown = (event) => {
    const next = bits[bits.indexOf(event.target) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    bits.forEach((bit) => (bit.tabIndex = bit === next ? 0 : -1));
    next.focus();
  };
  const [hex, note, value, error] = ["hex", "remark", "stored", "error"].map((part) => made("span", `oa-${part}`));
  const steps = [-1n, 1n].map((direction) => {
    const onclick = () => choose(format, neighbour(code, direction, format));
    return [direction, create("button", { type: "button", className: "oa-button", onclick })];
  });
  const fact = (name, content) => [made("dt", "", name), made("dd", "", content)];
  const facts = [fact("Value", value), fact("Error", error), fact("Below", steps[0][1]), fact("Above", steps[1][1])];
  const head = made("div", "oa-format-head", made("b", "", format.name), hex, note);
  const card = made("div", "oa-format-card", head, strip, made("dl", "", ...facts.flat()));
  card.dataset.format = format.name;

  // Given a code, it shows that one: a NaN's payload is not in its value.
  function fill(x, given) {
    const rounded = given === undefined ? encode(x, format) : { code: given };
    code = rounded.code;
    const stored = decode(code, format);
    card.classList.toggle("oa-given", given !== undefined);
    bits.forEach((bit, i) => {
      const set = Boolean(code & twoTo(format.bits - 1 - i));
      Object.assign(bit, { textContent: Number(set), ariaPressed: set });
    });
    hex.textContent = codeText(code, format);
    note.textContent = whatHappened(x, stored, rounded, format);
    value.textContent = numberText(stored, VALUE_DIGITS);
    error.textContent = errorText(x, stored, rounded, format);
    for (const [direction, button] of steps) {
      const next = neighbour(code, direction, format);
      button.disabled = next === null;
      button.textContent = next === null ? "none" : numberText(decode(next, format), format.bits > 32 ? 18 : 12);
    }
  }
  return { format, card, fill };
}

onEachPage(".oa-converter", (section) => {
  const formats = JSON.parse(section.dataset.formats).map(readFormat);
  const part = (name) => section.querySelector(`.oa-converter-${name}`);
  const form = section.querySelector("form");
  const fields = form.elements;

  // `typing` is the field to leave as it is.
  function show(query, typing) {
    const format = formats.find(({ name }) => name === dtypeNamed(query.get("format") ?? fields.format.value));
    const [text, bits] = [query.get("x") ?? FIRST_NUMBER, query.get("bits")];
    const code = bits !== null && format ? parseCode(bits, format) : null;
    const x = bits === null ? parseNumber(text) : code === null ? null : decode(code, format);
    const shown = { x: bits === null ? text : "", bits: bits ?? "", format: format?.name ?? fields.format.value };
    for (const name in shown) if (fields[name] !== typing) fields[name].value = shown[name];

    let status = `Not a number: ${text || "nothing"}. Write one like 0.1, -3e-8, 1/3, 2^-15, 0x1.8p3, inf or nan, with a power of ±${LARGEST_POWER} at most. Bits have a field of their own.`;
    if (x) status = bits === null ? `${numberText(x, VALUE_DIGITS)} in every format:` : `${codeText(code, format)} of ${format.name} is ${numberText(x, VALUE_DIGITS)}. In every format:`;
    else if (!format && bits !== null) status = `There is no format ${query.get("format")}. Choose one from the list.`;
    else if (bits !== null) status = `Not ${format.bits} bits: ${bits || "nothing"}. Write them in hexadecimal, up to ${codeText(twoTo(format.bits) - 1n, format)}, or in binary after 0b.`;
    part("status").textContent = status;
    // The last number's cards stay, so that the page does not jump at each key.
    section.classList.toggle("oa-unread", !x);
    part("cards").inert = !x;
    if (!x) return;
    part("cards").hidden = false;
    cards.forEach((card) => card.fill(x, bits !== null && card.format === format ? code : undefined));
  }

  function change(state, typing) {
    const query = new URLSearchParams(state);
    replaceAddress(`?${query}#converter`);
    show(query, typing);
  }

  const choose = (format, code) => change({ format: format.name, bits: codeText(code, format) });
  const cards = formats.map((format) => formatCard(format, choose));
  const typedBits = () => change({ format: fields.format.value, bits: fields.bits.value }, fields.bits);
  fields.x.oninput = () => change({ x: fields.x.value }, fields.x);
  fields.bits.oninput = typedBits;
  fields.format.onchange = () => fields.bits.value && typedBits();
  form.onsubmit = (event) => event.preventDefault();

  part("cards").replaceChildren(...cards.map(({ card }) => card));
  part("cards").hidden = true;
  part("view").hidden = false;
  followAddress(() => show(new URLSearchParams(location.search)));
});
