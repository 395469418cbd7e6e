// The script of the local chat pages. The markup follows the recorded layouts.
const settings = JSON.parse(document.querySelector('#settings').textContent);
const post = (path, body) => fetch(path, { method: 'POST', body });
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

for (const [holder, name] of [
  [document, 'cookie'],
  [window, 'localStorage'],
  [window, 'sessionStorage'],
  [window, 'indexedDB'],
])
  Object.defineProperty(holder, name, { get: () => void post('/touched', name) });

const LAYOUTS = {
  A: {
    shell: `<button type="button" data-testid="model-switcher-dropdown-button">Model Five</button>
      <form><div id="prompt-textarea" class="field" contenteditable="true"></div><span id="control"></span></form>`,
    send: '<button type="button" data-testid="send-button">Up</button>',
    stop: '<button type="button" data-testid="stop-button">Halt</button>',
    turns: ({ asked, answers: [html], finished }) => `
      <section data-testid="conversation-turn-1"><div data-message-author-role="user">${escaped(asked)}</div>
        <button data-testid="copy-turn-action-button">Copy</button></section>
      <section data-testid="conversation-turn-2" data-turn="assistant">
        <div data-message-author-role="assistant"><div class="markdown">${html ?? ''}</div></div>
        ${finished ? '<button data-testid="copy-turn-action-button">Copy</button>' : ''}</section>`,
  },
  B: {
    shell: `<form data-chatgpt-composer><div data-composer-markdown role="textbox" contenteditable="true" hidden></div>
      <div data-composer-markdown role="textbox" class="field" contenteditable="true"></div><span id="control"></span></form>`,
    send: '<button type="button" aria-label="Send">Up</button>',
    stop: '<button type="button" aria-label="Stop">Halt</button>',
    turns: ({ asked, answers: [html], finished }) => `<div data-turn-key="t1">
      <div data-chatgpt-search-unit-key="t1:user">${escaped(asked)}</div>
      <div class="turn-action-controls"><button aria-label="Copy">Copy</button></div>
      <div data-chatgpt-search-unit-key="t1:assistant"><div data-markdown-text-style="assistant-message">${html ?? ''}</div></div>
      ${finished ? '<div class="turn-action-controls"><button aria-label="Copy">Copy</button></div>' : ''}</div>`,
  },
  arena: {
    shell: `<a href="/login">Log in</a><div class="g-recaptcha">Protected</div>
      <form><textarea name="message" class="field"></textarea><span id="control"></span></form>`,
    idle: '<button type="button" aria-label="Send message" disabled>Up</button>',
    send: '<button type="button" aria-label="Send message">Up</button>',
    stop: '<button type="button" aria-label="Stop generation">Halt</button>',
    turns: ({ asked, answers }) => {
      const card = (html, at) =>
        `<div><div><div><span>Assistant ${'AB'[at]}</span></div><button>Copy</button></div><div>${html}</div></div>`;
      return `<div><p>${escaped(asked)}</p></div><div>${answers.map(card).join('')}</div>`;
    },
  },
};

const layout = LAYOUTS[settings.layout];
document.body.insertAdjacentHTML('beforeend', `<main><div id="turns"></div>${layout.shell}</main>`);
const [field, control, turns] = ['.field', '#control', '#turns'].map((one) => document.querySelector(one));
const property = field.tagName === 'TEXTAREA' ? 'value' : 'innerText';
const drawn = new Map();
let isBusy = false;

function draw(element, html) {
  if (drawn.get(element) !== html) element.innerHTML = html;
  drawn.set(element, html);
}

const drawControl = () =>
  draw(control, isBusy ? layout.stop : field[property].trim() ? layout.send : (layout.idle ?? ''));

async function follow(id) {
  const conversation = await (await fetch(`/state/${id}`)).json();
  history.replaceState(null, '', conversation.lasting ? `/c/${id}` : '/c/WEB:abc');
  isBusy = conversation.busy;
  draw(turns, layout.turns(conversation) + (conversation.after ?? ''));
  drawControl();
  setTimeout(follow, 100, id);
}

field[property] = settings.draft ?? '';
field.addEventListener('input', () => {
  drawControl();
  if (!field[property].trim()) return;
  if (settings.lateDraft) field.append(settings.lateDraft);
  if (!settings.stubborn) settings.lateDraft = undefined;
  if (!settings.uploadMs || field.parentElement.querySelector('[role=progressbar]')) return;
  field.insertAdjacentHTML('afterend', '<div role="progressbar">Uploading</div>');
  setTimeout(() => document.querySelector('[role=progressbar]').remove(), settings.uploadMs);
});

control.addEventListener('click', async () => {
  await post('/click');
  if (settings.deaf || document.querySelector('[role=progressbar]')) return;
  const response = await post('/send', field[property]);
  if (!response.ok) return draw(turns, '<div role="alert">Too many requests. Slow down.</div>');
  field[property] = '';
  await follow(await response.text());
});

// A login that goes through loads the page again.
if (settings.wall === 'login') setInterval(async () => (await fetch('/wall')).ok || location.reload(), 200);

drawControl();
if (location.pathname.startsWith('/c/')) follow(location.pathname.slice(3));
