import { duration, type Infer, integer, list, object, text } from '../../engine/contract/index.ts';

const selector = text('A CSS selector.', { minLength: 1 });
const selectors = (description: string, preset: string[] = []) => list(description, selector, { default: preset });
const phrases = (description: string, preset: string[]) =>
  list(description, text('A phrase, in any case.', { minLength: 1 }), { default: preset });

const layout = object(
  {
    name: text('What probe calls it.'),
    composer: list('The field for the message. The first visible match is used.', selector, { minItems: 1 }),
    send: list('The send button.', selector, { minItems: 1 }),
    busy: selectors('Shown while an answer is being written, such as the stop button.'),
    uploading: selectors('Shown while the composer cannot send yet.', ['form [role="progressbar"]']),
    user: selectors('A message of the user. Without it, the text of the page is searched for the prompt.'),
    answer: selectors('A message of the assistant.'),
    body: selectors('Inside an answer, its text. Without it, the whole answer is taken.'),
    turn: selectors('Around an answer, the element that also holds its buttons.'),
    finished: selectors(
      'Inside a turn, what appears only once it is finished. Without it, an end marker is asked for.',
    ),
    model: selectors('Shows the name of the model.'),
  },
  { label: text('For answers that no selector finds: a pattern for the caption of each one.') },
);

export const SITE = object(
  {
    url: text('The page of a new conversation.', { pattern: '^https?://[^/]' }),
    conversation: text('A pattern for the path of a conversation, once that path will last.'),
    layouts: list('The first one whose composer is on the page is used.', layout, { minItems: 1 }),
    answers: integer('How many answers one message gets.', { minimum: 1, default: 1 }),
    max_chars: integer('The longest prompt that the composer takes.', { minimum: 1, default: 60_000 }),
    patience: duration('How long the page may take to load, to take the text or to show the sent message.', {
      default: '60s',
    }),
    straggler: duration('How long an idle page is watched for its other answers once one has finished.', {
      default: '60s',
    }),
    login: selectors('Shown only to someone who has to sign in.'),
    challenge: selectors('A check for humans, where the page has no composer.', [
      '#challenge-form',
      '#challenge-running',
      'iframe[src*="challenges.cloudflare.com"]',
    ]),
    challenge_titles: phrases('Titles of such a page.', ['just a moment', 'attention required']),
    banners: selectors('Where the site shows warnings. Messages are never searched for them.', [
      '[role="alert"]',
      '[role="dialog"]',
      '[role="alertdialog"]',
    ]),
    rate_limit_phrases: phrases('A banner about a rate limit.', [
      'too many requests',
      'too quickly',
      'temporarily limited access',
    ]),
    account_phrases: phrases('A banner that a person must deal with.', ['unusual activity', 'verify you are human']),
    outage_phrases: phrases('A banner about an outage.', ['something went wrong', 'try again later']),
  },
  {},
  { description: 'A chat site. A file named like a shipped site needs only the keys that it replaces.' },
);

export type Layout = Infer<typeof layout>;
export type Site = Infer<typeof SITE> & { name: string };
