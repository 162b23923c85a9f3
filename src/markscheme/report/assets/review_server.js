// Talks to the server of `grade review`. Requests go one at a time, so labels are saved in the order they were given.

const POLL_MILLISECONDS = 600;
const UNREACHABLE = "the server has stopped; start `grade review` again, and open its new link";

let lastRequest = Promise.resolve();

/** Sends a request after those before it, and shows what has changed. Rejects with an Error that says why not. */
function ask(path, body) {
  const request = lastRequest.then(() => send(path, body)).then(applyUpdates);
  lastRequest = request.catch(() => {});
  return request;
}

async function send(path, body) {
  const token = new URLSearchParams(location.search).get("token");
  const query = new URLSearchParams({ token, report: state.report.version, labels: review.labels.version });
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${path}?${query}`, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.status >= 500) throw new Error("markscheme itself failed; its terminal says more");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Asks for changes for as long as the page is open. The server looks at the files only when it is asked. */
async function poll() {
  try {
    if (!document.hidden) await ask("/updates");
    showProblem("connection", "");
  } catch (error) {
    showProblem("connection", `This page is no longer live, and cannot save labels: ${error.message}`);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}
