// Forms whose choices are kept in the address

const fieldsOf = (section) =>
  Object.fromEntries(all("form input, form select", section).map((field) => [field.name, field]));
const fits = (field, value) => !field.value || field.value === value;

// An option goes by its value, by its text, and a dtype by its other spellings too.
function valueFor(field, asked) {
  if (!field.options) return asked;
  const options = [...field.options];
  const wanted = folded(field.name === "dtype" ? dtypeNamed(asked) : asked);
  const alike = (option) => [option.value, option.text].map(folded).includes(wanted);
  return (options.find((option) => option.value === asked) ?? options.find(alike))?.value;
}

// `draw` shows what the fields say, and may correct them. Returns a function that sets some of them.
function bindFilters(section, draw) {
  const form = section.querySelector("form");
  const fields = fieldsOf(section);
  const notice = create("p", { className: "oa-notice", role: "status", hidden: true });
  form.after(notice);

  function writeAddress() {
    const address = new URL(location.href);
    for (const [name, field] of Object.entries(fields)) {
      if (field.value) address.searchParams.set(name, field.value);
      else address.searchParams.delete(name);
    }
    replaceAddress(address);
    keepChoicesInLinks();
  }

  function choose(values) {
    for (const [name, value] of Object.entries(values)) fields[name].value = value;
    const before = all("select", form).map((field) => [field, field.selectedOptions[0]]);
    draw();
    const changed = before.filter(([field, option]) => option?.value && !option.selected);
    notice.textContent = changed
      .map(([field, option]) => `This choice has no “${option.text}”, so it shows “${field.selectedOptions[0].text}”.`)
      .join(" ");
    notice.hidden = !changed.length;
    writeAddress();
  }

  followAddress(() => {
    const asked = [...new URLSearchParams(location.search)].filter(
      ([name, text]) => text && Object.hasOwn(fields, name),
    );
    for (const field of Object.values(fields)) field.value = "";
    for (const [name, text] of asked) fields[name].value = valueFor(fields[name], text) ?? "";
    draw();
    const unmet = asked.filter(([name, text]) => fields[name].value !== valueFor(fields[name], text));
    const listed = unmet.map(([name, text]) => `${name} “${text}”`).join(" and ");
    notice.textContent = `The address asked for ${listed}. There is no such choice here, so it was left out.`;
    notice.hidden = !unmet.length;
    if (asked.length) writeAddress();
    else keepChoicesInLinks();
  });

  form.oninput = () => choose({});
  form.onreset = () => setTimeout(choose, 0, {}); // the fields change after the event
  form.onsubmit = (event) => event.preventDefault();
  form.hidden = false;
  return choose;
}

function countRows(section, rows, noun) {
  const shown = rows.filter((row) => !row.hidden).length;
  section.querySelector("output").textContent = `${shown} of ${rows.length} ${noun}`;
  section.querySelector("[data-oa-empty]").hidden = shown > 0;
}

// For a table of ops by category. `drawRow` redraws a row's cells, and says whether they match.
function filterRows(section, drawRow, drawRest = () => {}) {
  const fields = fieldsOf(section);
  bindFilters(section, () => {
    const rows = all("tr[data-op]", section);
    const named = idsMatching(fields.name.value);
    for (const row of rows) {
      row.hidden = !(drawRow(row) && named.has(row.dataset.op) && fits(fields.category, row.parentNode.dataset.category));
    }
    for (const group of all("tbody", section)) {
      group.hidden = !group.querySelector("tr[data-op]:not([hidden])");
    }
    countRows(section, rows, "ops");
    drawRest();
  });
}

onEachPage(".oa-ops", (section) => {
  const { offers } = fieldsOf(section);
  filterRows(section, (row) => fits(offers, row.dataset.offers));
});
