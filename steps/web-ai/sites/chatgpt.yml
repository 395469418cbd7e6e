# yaml-language-server: $schema=../../../schemas/site.schema.json
# These selectors come from public reports, and were not run against the live site.
url: https://chatgpt.com/
# Right after a send the path is /c/WEB:..., which does not last.
conversation: /c/[0-9a-f]{8}-[0-9a-f-]{27}$
login: ['[data-testid="login-button"]', 'a[href*="auth/login"]']
# B comes first, because A's last composer selector matches B too.
layouts:
  - name: B
    composer: ['form[data-chatgpt-composer] [data-composer-markdown][role="textbox"]']
    send: ['form[data-chatgpt-composer] button[aria-label="Send"]', 'form[data-chatgpt-composer] button[type="submit"]']
    busy: ['form[data-chatgpt-composer] button[aria-label="Stop" i]']
    user: ['[data-chatgpt-search-unit-key$=":user"]']
    answer: ['[data-chatgpt-search-unit-key$=":assistant"]']
    body: ['[data-markdown-text-style="assistant-message"]']
    turn: ["[data-turn-key]"]
    finished: ['.turn-action-controls button[aria-label="Copy"]', 'button[aria-label="Regenerate response"]']
    model: ['button[aria-label="Select ChatGPT model"]']
  - name: A
    composer: ["#prompt-textarea", 'textarea[name="prompt-textarea"]', 'form div[contenteditable="true"]']
    send: ['[data-testid="send-button"]', 'button[data-testid*="composer-send"]', 'form button[aria-label*="Send" i]']
    busy: ['[data-testid="stop-button"]', '[data-testid="composer-stop-button"]']
    user: ['[data-message-author-role="user"]']
    answer: ['[data-message-author-role="assistant"]', '[data-turn="assistant"]']
    body: [.markdown]
    turn: ['[data-testid^="conversation-turn"]']
    finished:
      - button[data-testid="copy-turn-action-button"]
      - button[data-testid="good-response-turn-action-button"]
    model: ['[data-testid="model-switcher-dropdown-button"]', 'button.__composer-pill[aria-haspopup="menu"]']
