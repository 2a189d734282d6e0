// What the site's script and the overlay page's both do to a document

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const replaceAddress = (address) => history.replaceState(history.state, "", address);

function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Instant navigation makes each link absolute, so one within the page would drop the choices.
function keepChoicesInLinks() {
  for (const link of all("a[href*='#']:not([data-sort])")) {
    if (link.pathname === location.pathname && link.host === location.host) link.search = location.search;
  }
}
