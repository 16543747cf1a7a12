// Requests to the server. Every request is idempotent, so it is safe to retry one after a lost connection.

const REQUEST_TIMEOUT_MS = 20_000;
const MAX_RETRY_DELAY_MS = 5_000;

/** The server rejected the request with an error message, so a retry would not succeed. */
export class RejectedRequestError extends Error {}

let csrfToken = document.getElementById("workspace").dataset.csrf;

async function refreshCsrfToken() {
  const html = await (await fetch(location.pathname)).text();
  const page = new DOMParser().parseFromString(html, "text/html");
  csrfToken = page.querySelector("[name=csrfmiddlewaretoken]").value;
}

export async function post(path, body = {}, canRefreshToken = true) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfToken };
  const signal = AbortSignal.timeout?.(REQUEST_TIMEOUT_MS);
  const response = await fetch(`${path}/`, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (response.headers.get("Content-Type") === "application/json") {
    const data = await response.json();
    if (data.error) throw new RejectedRequestError(data.error);
    if (response.ok) return data;
  } else if (response.status === 403 && canRefreshToken) {
    await refreshCsrfToken();
    return post(path, body, false);
  }
  throw new Error(`POST ${path}/ returned status ${response.status}`);
}

/** Retry with exponential backoff until the server responds or rejects. `buildBody` is called for each attempt. */
export async function postWithRetry(path, buildBody, onRetry) {
  for (let delay = 500; ; delay = Math.min(2 * delay, MAX_RETRY_DELAY_MS)) {
    try {
      return await post(path, buildBody());
    } catch (error) {
      if (error instanceof RejectedRequestError) throw error;
      onRetry();
      await new Promise((resolve) => {
        setTimeout(resolve, delay);
        addEventListener("online", resolve, { once: true });
      });
    }
  }
}
