// Defaults the corpus name to the first file name, validates the file count, and shows a progress bar during the upload.
const form = document.querySelector("form[enctype]");
const { documents, corpus } = form.elements;
const progressBar = document.getElementById("upload-progress");

function handleFileChange() {
  if (!documents.files.length) return;
  corpus.value ||= documents.files[0].name.split(".")[0];
  documents.setCustomValidity(documents.files.length > documents.dataset.maxFiles ? documents.dataset.tooMany : "");
  documents.reportValidity();
}

handleFileChange(); // on a slow connection, the files can be selected before this script loads
documents.addEventListener("change", handleFileChange);
form.addEventListener("submit", () => (progressBar.hidden = false));
addEventListener("pageshow", () => (progressBar.hidden = true));
