// Search

// In Material's own markup, so that the arrow keys reach it, and Enter opens the highest score.
function namedResult({ op, call }, place) {
  const article = create("article", { className: "md-search-result__article md-typeset" });
  article.dataset.mdScore = 1e300 / (place + 1);
  const summary = create("p", { textContent: op.summary });
  article.append(create("div", { className: "md-search-result__icon md-icon" }), create("h1", { textContent: op.name }), summary);
  if (call) {
    const remark = call.is_other ? " computes another function" : "";
    summary.prepend(create("code", { textContent: call.text }), remark, create("br"));
  }
  const link = create("a", { className: "md-search-result__link", href: new URL(op.page, SITE_ROOT), tabIndex: -1 }, article);
  return create("li", { className: "md-search-result__item" }, link);
}

// Material ranks by prefix, drops words such as "where", and cannot read code. So the ops that the
// text names have a list of their own, above Material's.
function setUpSearch(dialog) {
  const input = dialog.querySelector("input");
  const results = dialog.querySelector(".md-search-result__list");
  const named = create("ol", { className: "md-search-result__list oa-named" });
  results.before(named);
  dialog.setAttribute("aria-label", input.placeholder); // Material gives it no name

  function hideRepeats() {
    const pages = all("a", named).map((link) => link.pathname);
    for (const item of results.children) item.hidden = pages.includes(item.querySelector("a").pathname);
  }
  function showNamed() {
    named.replaceChildren(...opsNamed(input.value).map(namedResult));
    hideRepeats();
  }

  new MutationObserver(hideRepeats).observe(results, { childList: true });
  input.addEventListener("input", () => {
    showNamed();
    input.dispatchEvent(new Event("keyup")); // Material waits for a key, which a mouse's paste lacks
  });
  input.form.addEventListener("reset", () => named.replaceChildren());
  showNamed(); // the address may have brought a query
}

all(".md-search:has(.md-search-result__list)").forEach(setUpSearch);
