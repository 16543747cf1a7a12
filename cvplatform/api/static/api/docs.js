const container = document.getElementById("endpoints");
const darkModeQuery = matchMedia("(prefers-color-scheme: dark)");
const syncTheme = () => document.documentElement.classList.toggle("dark-mode", darkModeQuery.matches);
darkModeQuery.addEventListener("change", syncTheme);
syncTheme();

SwaggerUIBundle({
  url: container.dataset.schema,
  domNode: container,
  deepLinking: true,
  validatorUrl: null,
  defaultModelsExpandDepth: -1,
  syntaxHighlight: false,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = container.dataset.csrf; // requests use the current user's session
    return request;
  },
});
