// <button data-add="PREFIX"> adds a blank entry to the formset of that prefix.

for (const button of document.querySelectorAll("[data-add]")) {
  const prefix = button.dataset.add;
  const entries = document.getElementById(`${prefix}-entries`);
  const count = () => {
    const removed = entries.querySelectorAll("[name$='-DELETE']:checked").length;
    button.form.elements[`${prefix}-TOTAL_FORMS`].value = entries.children.length;
    button.disabled = entries.children.length - removed >= entries.dataset.most;
  };
  button.addEventListener("click", () => {
    const blank = document.getElementById(`${prefix}-blank`).innerHTML;
    entries.insertAdjacentHTML("beforeend", blank.replaceAll("__prefix__", entries.children.length));
    entries.lastElementChild.ariaLabel += ` ${entries.children.length}`;
    entries.lastElementChild.querySelector("textarea, select, [type='text']").focus();
    entries.dispatchEvent(new Event("change", { bubbles: true }));
  });
  entries.addEventListener("change", count);
  count();
}
