// The bar that acts on ticked memories: it counts them, and ticks all that can be seen.

const form = document.querySelector("#selection");

if (form) {
  const all = form.querySelector("[data-all]");
  const boxes = [...document.querySelectorAll("[form=selection]")];

  const showCount = () => {
    const ticked = new Set(boxes.filter((box) => box.checked).map((box) => box.value));
    form.querySelector("output").textContent = ticked.size ? `${ticked.size} ticked` : "Tick all";
    form.classList.toggle("in-use", ticked.size > 0);
    all.checked = ticked.size > 0;
    for (const button of form.querySelectorAll("button")) button.disabled = !ticked.size;
  };

  all.addEventListener("change", () => {
    for (const box of boxes) box.checked = all.checked && !box.closest("details:not([open])");
  });
  document.addEventListener("change", showCount);
  // Also after Back, when the browser puts the ticks back.
  window.addEventListener("pageshow", showCount);
  showCount();
}
