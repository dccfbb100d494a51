// The second click of a double click would send a form again, and hide the answer to the first.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button, input");
  if (event.detail > 1 && button?.type === "submit" && button.form?.getAttribute("method") === "post") {
    event.preventDefault();
  }
});
