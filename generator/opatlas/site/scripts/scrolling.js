// What scrolls sideways

// Part of a number reads as another number, so an edge that a table runs on behind is marked.
// The pinned column is an edge too, and a column comes to rest beside it.
function markEdges(frame) {
  const pinned = frame.querySelector("tbody th:first-child:not([colspan])");
  frame.style.scrollPaddingLeft = `${pinned?.offsetWidth ?? 0}px`;
  frame.classList.toggle("oa-more-left", frame.scrollLeft > 1);
  frame.classList.toggle("oa-more-right", frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 1);
}

function cueScrolling(frame) {
  frame.classList.toggle("oa-overflows", frame.scrollWidth > frame.clientWidth + 1);
  if (frame.matches(".oa-scroll")) markEdges(frame);
}

// The cue changes the frame's height, which must not happen inside the observer's own call.
const resized = new ResizeObserver((entries) =>
  requestAnimationFrame(() => entries.forEach((entry) => cueScrolling(entry.target))),
);

onEachPage("body", () => resized.disconnect());
onEachPage(".oa-scroll, .oa-math, .oa-listing .oa-code", (frame) => {
  resized.observe(frame);
  frame.onscroll = () => cueScrolling(frame);
});
