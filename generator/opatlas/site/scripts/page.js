// Every page reads well without this script. It adds the tables' filters, the dtype switch, copying,
// and the cues of what scrolls sideways.

const addressed = () => document.getElementById(location.hash.slice(1));
const SITE_ROOT = new URL("../../", document.currentScript.src);

function knownDtype(spelling) {
  const key = spelling.trim().toLowerCase().replace(/^torch\./, "");
  return Object.hasOwn(DTYPE_SPELLINGS, key) ? DTYPE_SPELLINGS[key] : undefined;
}
const dtypeNamed = (spelling) => knownDtype(spelling) ?? spelling;

const setUps = [];
// What the present page does when its address changes under it, as it does with Back.
const addressReaders = [];

function onEachPage(selector, setUp) {
  setUps.push(() => all(selector).forEach((element) => setUp(element)));
}

function followAddress(read) {
  addressReaders.push(read);
  read();
}
