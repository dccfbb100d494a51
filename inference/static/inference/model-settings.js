// Unfolds the fields of the service that was just chosen.
for (const radio of document.querySelectorAll('[name="service"]')) {
  radio.addEventListener("change", () => {
    for (const section of document.querySelectorAll("[data-service]")) {
      section.open = section.dataset.service === radio.value;
    }
  });
}
