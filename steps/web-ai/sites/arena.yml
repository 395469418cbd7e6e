# yaml-language-server: $schema=../../../schemas/site.schema.json
# These selectors come from public reports, and were not run against the live site.
url: https://arena.ai/
conversation: /c/[0-9a-f]{8}-[0-9a-f-]{27}$
# Signing in is optional here, so no login selector is listed.
answers: 2
layouts:
  # No control is known that shows an answer to be finished, so answers are asked to end with a marker.
  - name: battle
    composer: ['textarea[name="message"]', 'textarea[placeholder^="Ask anything"]']
    send: ['button[aria-label="Send message"]']
    busy: ['button[aria-label*="Stop" i]', 'button[aria-label*="停止"]']
    label: ^(Assistant|Model|助手) ?[AB]$
