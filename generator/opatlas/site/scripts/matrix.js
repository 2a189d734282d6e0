// The matrix

function setUpMatrix(section) {
  const fields = fieldsOf(section);
  const choices = (select) => [...select.options].slice(1).map((option) => option.value);
  const backends = choices(fields.backend);
  const slots = choices(fields.dtype).flatMap((dtype) =>
    choices(fields.kernel).map((kernel) => ({ dtype, kernel })),
  );
  const marks = Object.fromEntries(all(".oa-legend [data-rank]").map((row) => [row.dataset.rank, row]));
  const places = section.querySelector("[data-places]").dataset.places.split("|");
  const markOf = (member) => marks[member.rank].dataset.mark;
  const has = (status, member) =>
    fields.status.querySelector(`[value="${status}"]`).dataset.marks.split(" ").includes(markOf(member));
  const worstOf = (members) => members.reduce((a, b) => (b.rank < a.rank ? b : a));
  const placeOf = (members) => Math.min(...members.map((member) => member.place));

  // As `square` in views/marks.py: runtime kernels do not hide that the others ran, or on a GPU.
  function square(members) {
    const whole = { worst: worstOf(members), place: placeOf(members) };
    const others = members.filter((member) => member.kernel !== "runtime");
    if (!others.length || !has("measured", worstOf(others)) || has("failed", worstOf(others))) return whole;
    const place = placeOf(others);
    if (has("waiting", whole.worst)) {
      return { worst: worstOf(others), place, runtime: marks[whole.worst.rank].querySelector("b").textContent };
    }
    return place && !whole.place ? { ...whole, place, runtime: places[whole.place] } : whole;
  }

  // Shows the worst of the chosen kernels, and returns the marks of them all.
  function drawCell(cell, chosen) {
    const digits = cell.dataset.members;
    const members = chosen.map((i) => ({ ...slots[i], rank: +digits[2 * i], place: +digits[2 * i + 1] }));
    const { worst, place, runtime } = square(members);
    const badge = marks[worst.rank].querySelector(".oa-mark").cloneNode(true);
    const remarks = [places[place], runtime && `runtime ${runtime}`].filter(Boolean);
    if (remarks.length) badge.append(" ", create("small", {}, remarks.join(", ")));

    const link = cell.querySelector("a");
    if (markOf(worst) === "unsupported") link.hash = "unsupported";
    else link.hash = worst.kernel === "dispatch" ? "dispatch" : `${worst.dtype}-${worst.kernel === "runtime" ? "runtime" : "evidence"}`;
    link.replaceChildren(badge);
    return members.map(markOf);
  }

  function showColumns(row) {
    const cells = [...row.cells].slice(1);
    cells.forEach((cell, i) => (cell.hidden = !fits(fields.backend, backends[i])));
    return cells.filter((cell) => !cell.hidden);
  }

  function drawRow(row) {
    const chosen = [...slots.keys()].filter(
      (i) => fits(fields.dtype, slots[i].dtype) && fits(fields.kernel, slots[i].kernel),
    );
    const wanted = fields.status.selectedOptions[0].dataset.marks?.split(" ");
    const present = showColumns(row).flatMap((cell) => drawCell(cell, chosen));
    return !wanted || wanted.some((mark) => present.includes(mark));
  }

  function drawHeadings() {
    const columns = showColumns(section.querySelector("thead tr")).length;
    for (const heading of all(".oa-group th", section)) heading.colSpan = columns + 1;
    for (const part of all("[data-dtypes]", section)) {
      part.hidden = !part.dataset.dtypes.split(" ").includes(fields.dtype.value || "all");
    }
  }

  filterRows(section, drawRow, drawHeadings);
}

onEachPage(".oa-status", setUpMatrix);
