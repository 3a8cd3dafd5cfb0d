// A key presses the button or link that names it in aria-keyshortcuts.
document.addEventListener("keydown", (event) => {
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  // A key that is held down would answer the next item unseen.
  if (isModified || event.repeat || event.target.matches("input, select, textarea")) return;
  const controls = [...document.querySelectorAll("[aria-keyshortcuts]")];
  controls.find((control) => control.getAttribute("aria-keyshortcuts") === event.key.toUpperCase())?.click();
});
