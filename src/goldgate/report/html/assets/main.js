// Draws the page, in the state that its address holds.

document.querySelector(".masthead").append(themeButton());
list.prepare(report.blocks);
// Drawn first, so that the plain verdict stays if anything goes wrong.
const drawn = draw(report.blocks);
replace(document.querySelector("main"), drawn);
address.followers.push(() => list.restore());
list.restore();
