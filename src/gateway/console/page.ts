export const PAGE = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcp-baseline gateway</title>
<link rel="icon" href="console/icon.svg">
<link rel="stylesheet" href="console/style.css">
<script type="module" src="console/main.js"></script>
</head>
<body>
<header>
  <div><h1>mcp-baseline gateway</h1><p id="who" class="faint"></p></div>
  <div id="toolbar" class="buttons"></div>
</header>
<p id="problem" role="alert"></p>
<p id="notice" role="status"></p>
<form id="sign-in" class="card" hidden>
  <label for="token">Viewer or developer token</label>
  <div class="buttons"><input id="token" type="password" autocomplete="off" required><button>Sign in</button></div>
  <p class="faint">Without such a token in its lock, the gateway prints an address that holds one when it starts.</p>
</form>
<main id="data" hidden>
  <h2>Servers <span id="tally" class="faint"></span></h2>
  <div id="servers"></div>
  <h2>Recent events</h2>
  <div class="card scrolls" tabindex="0" role="region" aria-label="Recent events">
    <table>
      <thead><tr><th>Time</th><th>Event</th><th>Server</th><th>Details</th></tr></thead>
      <tbody id="audit"></tbody>
    </table>
  </div>
</main>
<dialog id="confirm" aria-labelledby="question">
  <form method="dialog">
    <h2 id="question"></h2>
    <p id="consequence"></p>
    <label id="reason-label">Reason <input id="reason" maxlength="500"></label>
    <div class="buttons"><button type="button" id="cancel">Cancel</button><button id="go" value="go" class="primary"></button></div>
  </form>
</dialog>
</body>
</html>
`;

export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#0b62c4" d="M8 1 2 3v5c0 3.5 2.5 6 6 7 3.5-1 6-3.5 6-7V3z"/></svg>`;

/** On top of the report's stylesheet. */
export const CONSOLE_STYLESHEET = `
body { max-width: 1240px; margin: 0 auto; padding: 28px 20px 60px; }
[hidden], #problem:empty, #notice:empty { display: none !important; }
header, .server-head { display: flex; flex-wrap: wrap; gap: 8px 12px; align-items: center; justify-content: space-between; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 26px 0 8px; font-size: 19px; }
h3 { display: flex; flex-wrap: wrap; gap: 4px 10px; align-items: center; margin: 0; font-size: 17px; }
p { margin: 4px 0 0; }
.faint { color: var(--faint); font-size: 14px; font-weight: 400; }
.card { margin-top: 10px; padding: 12px 16px; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.scrolls { overflow-x: auto; }
.why { white-space: pre-wrap; }
.buttons { display: flex; flex-wrap: wrap; gap: 8px; }
button, input { padding: 5px 12px; border: 1px solid var(--line); border-radius: 6px; background: var(--wash); color: inherit; font: inherit; }
button { cursor: pointer; font-size: 14px; }
button:hover { border-color: var(--faint); }
button.primary { border-color: var(--low); background: var(--low); color: var(--card); font-weight: 600; }
input { flex: 1; background: var(--card); }
:focus-visible { outline: 2px solid var(--low); outline-offset: 2px; }
#problem, #notice { margin-top: 14px; padding: 8px 14px; border: 1px solid var(--low); border-radius: 6px; background: var(--card); }
#problem { border-color: var(--high); color: var(--high); }
#sign-in { display: grid; gap: 8px; max-width: 520px; margin-top: 24px; }
.stale { opacity: 0.55; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th, td { padding: 4px 16px 4px 0; text-align: left; vertical-align: top; }
th { color: var(--faint); font-size: 12px; }
td { border-top: 1px solid var(--line); }
td:not(:last-child) { white-space: nowrap; }
td:last-child { width: 100%; min-width: 220px; }
dialog { width: min(520px, 92vw); padding: 20px; border: 1px solid var(--line); border-radius: 10px; background: var(--card); color: inherit; }
dialog::backdrop { background: rgb(0 0 0 / 45%); }
dialog h2 { margin-top: 0; }
dialog label { display: flex; gap: 10px; align-items: center; margin-top: 12px; }
dialog .buttons { justify-content: end; margin-top: 16px; }
`;
