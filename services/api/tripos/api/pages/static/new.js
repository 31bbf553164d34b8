// Starts a run from a data set's name or from an uploaded file.
"use strict";

const newRun = document.getElementById("new-run");

// Sending the same form again must not pay for a second run, whether the answer was lost or the
// run's page is still loading. Only an edit, or coming back to the form, asks for another.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
let submissionKey = newKey();
for (const type of ["input", "pageshow"]) addEventListener(type, () => (submissionKey = newKey()));

// A field that the browser refuses must be in view, or the button would seem dead.
newRun.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

// The fields of an upload are neither checked nor sent while a data set is chosen.
const showUpload = () => (document.getElementById("upload").disabled = !document.getElementById("own").checked);
newRun.addEventListener("change", showUpload);
addEventListener("pageshow", showUpload);

function submission() {
  const { file, fields, ...settings } = fieldsOf(newRun);
  // A name that is taken gets a suffix. Carrying a run on is for its own page.
  settings.resume = false;
  // JSON would turn the fraction 1.0, which is every problem, into the count 1.
  if (settings.subsample === 1 && newRun.elements.subsample.value.includes(".")) {
    delete settings.subsample;
  }
  if (settings.dataset) return ["/v1/runs", settings];
  if (!file.name) throw new Error("Choose a file of problems.");
  const upload = new FormData();
  upload.set("file", file);
  upload.set("settings", JSON.stringify(settings));
  if (fields) upload.set("fields", JSON.stringify(fields));
  return ["/v1/runs/upload", upload];
}

newRun.addEventListener("submit", (event) => {
  event.preventDefault();
  act(newRun, async () => {
    const reply = await callApi("POST", ...submission(), { "Idempotency-Key": submissionKey });
    const [{ id, name }, wanted] = [await reply.json(), newRun.elements.name.value];
    if (wanted && wanted !== name) {
      sessionStorage.setItem(`warnings /runs/${id}`, `“${wanted}” is taken, so this new run is “${name}”.`);
    }
    location.assign(`/runs/${id}`);
  });
});
