import { defineSection, duration, flag, list, object, scalar, text } from '../../engine/contract/index.ts';

export const FORGE_TYPES = ['github', 'gitlab', 'gitea'] as const;

const address = { pattern: '^https?://[^/@\\s$]+(/[^\\s?#]*)?$' };

const app = object(
  { id: scalar("The App's id or client id."), private_key: text('Its private key, in PEM form.') },
  {},
  { description: 'A GitHub App to act as, in place of a token.' },
);

const forge = object(
  {
    type: { description: 'github includes Enterprise, and gitea includes Forgejo.', enum: FORGE_TYPES },
    poll: list('Repositories to ask for events, on a machine that webhooks cannot reach.', text('owner/name'), {
      default: [],
    }),
    poll_interval: duration('The time between two polls of a repository.', { default: '60s' }),
  },
  {
    url: text('Its web address. The default is github.com or gitlab.com; Gitea has none.', address),
    enabled: flag('With false, this forge is never contacted.'),
    api_url: text('The root of its API, where that is not in the usual place.', address),
    token: text('An access token, as ${{ secrets.NAME }}.'),
    app,
    gh: text('The path of the GitHub CLI, which is asked for a token when there is no other. The default is gh.'),
    webhook_secret: text("The secret of its webhooks, or GitLab's signing token, as ${{ secrets.NAME }}."),
  },
);

export const forgesSection = defineSection(
  'forges',
  list('The forges to work with, besides github.com and gitlab.com. A token goes only to its own forge.', forge, {
    default: [],
  }),
);
