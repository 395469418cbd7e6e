// Credentials with no shape of their own, which are known by the place where they stand.
import { isStandIn, type Span } from './shapes.ts';

const ASSIGNMENT =
  /(?:key(?:_base)?|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|auth)(?:\\?["'`])?\]?[ \t]{0,20}(?::[ \t]?\w{1,12}[ \t]=|:=|=>|[:=])[ \t]{0,20}(?=\\?(["'`])([^\s"'`]{12,4096}?)\\?\1|([^\s"'`,;&\\]{12,4096}))/dgi;
/** A value may hold further assignments, as a URL does. Without a bound, each of them would read the rest again. */
const MOST_NESTED = 4;
const SECRET_NAME =
  /(?:(?:api|access|secret|private|signing|encryption|master|auth|app|license)[-_.]?key(?:_base)?|token|secret|credentials?)$/i;
const PASSWORD_NAME = /(?:password|passwd|passphrase|[-_]pwd|[-_]pass)$/i;
const VARIABLE_NAME = /^[A-Z0-9_]*(?:KEY|TOKEN|SECRET|PASS|CREDENTIALS?|AUTH)$/;
const CODE = /^[!(]*[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|->)[#A-Za-z_$][\w$]*)*(?:[([<]|\?\.)|^[[({/!]/;
const DOTTED = /^[A-Za-z_$][\w$]{0,30}(?:(?:[?!]?\.|::|->)[#A-Za-z_$][\w$]{0,30})+[!)}\]]*$/;
/** An OID, an address or a version. */
const NUMBERED = /^\d{1,6}(?:\.\d{1,6}){3,}$/;
const LOCATION = /^(?:\w+:\/\/|\.{1,2}\/|~\/|\/[a-z]+\/|[A-Za-z]:\\)/;

/** Places where a name and its value stand together without an assignment. */
const PAIRS = [
  /<(?<name>[\w.-]{3,40})>(?<value>[^\s<]{12,4096})<\//dg,
  /(?:\s--|^(?:ENV|ARG) )(?<name>[\w-]{3,40}) ["']?(?<value>[^\s"'`]{12,4096})/dgm,
  /\b(?:name|key)["']?[:=] ?["']?(?<name>[\w.-]{3,40})["']?,?\s{1,40}["']?value["']?[:=] ?["']?(?<value>[^\s"',]{12,4096})/dgi,
  /\(["'](?<name>[\w.-]{3,40})["'], ?["'](?<value>[^\s"']{12,4096})["']\)/dg,
];
/** The same, where the place alone says that it is a password: .netrc, curl, and a connection string. */
const PASSWORDS =
  /(?:\blogin \S{1,100}\s{1,40}password |\s(?:-u|--user) ["']?[\w.@-]{1,100}:|;Pwd=)(?<value>[^\s"'`;]{12,4096})/dgi;
const DOCKER_LOGIN = /"auth": ?"(?<value>[A-Za-z0-9+/]{16,4096}={0,2})"/dg;
const URL_TOKEN = /https?:\/\/(?<value>[A-Za-z0-9]{32,256})(?::x-oauth-basic)?@\w/dg;

const HEADER =
  /\b(?:authorization|(?:set-)?cookie)["'`]?\]?[ \t]{0,8}[:=,][ \t]{0,8}["'`]?((?:(?:bearer|basic|token|digest|bot) )?[^\s"'`]{1,4096}(?:(?<=;) [^\s"'`]{1,4096}){0,50})|\bBearer ([\w.~+/=-]{24,})/dgi;
const OPAQUE = /[\w+/%~-]{16,}/g;
const URL_PASSWORD = /:\/\/([^\s:/@"'`]{0,256}):([^\s/@"'`]{3,256})@[\w[]/dg;
const SAMPLE_PASSWORD = /^(?:my|the)?[-_]?(?:pass(?:word|wd)?|pwd|secret|token|bar|x-oauth-basic)$/i;

/** Made of words, as names in code are. Random text falls into many short runs instead. */
function isWordy(value: string): boolean {
  const runs = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const numbers = runs.filter((run) => /\d/.test(run));
  const words = runs.length - numbers.length;
  return (
    words > 1 &&
    numbers.length <= 1 &&
    numbers.join('').length <= 4 &&
    runs.every((run) => run.length <= (numbers.length > 0 ? 15 : 24)) &&
    runs.join('').length / runs.length >= 3.2
  );
}

function isSecretValue(name: string, value: string, isLiteral: boolean): boolean {
  if (isStandIn(value) || [LOCATION, DOTTED, NUMBERED, /[^ -~]/].some((form) => form.test(value))) return false;
  if (!isLiteral && CODE.test(value)) return false;
  if (PASSWORD_NAME.test(name)) {
    const isName = isWordy(value) && /^[\w$]+[)}\]]*$/.test(value);
    return isLiteral ? !/^\D*pass\D*$/i.test(value) : !isName;
  }
  if (!(SECRET_NAME.test(name) || VARIABLE_NAME.test(name)) || isWordy(value)) return false;
  return /\d/.test(value) || value.length >= 24 || (/[a-z]/.test(value) && /.[A-Z]/.test(value));
}

const kindOf = (name: string): string => (PASSWORD_NAME.test(name) ? 'password' : 'assigned secret');

function* assignments(text: string): Generator<Span> {
  const pattern = new RegExp(ASSIGNMENT);
  let [lastEnd, nested] = [0, 0];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [start = 0, end = 0] = match.indices?.[2] ?? match.indices?.[3] ?? [];
    nested = start < lastEnd ? nested + 1 : 0;
    lastEnd = end;
    if (nested >= MOST_NESTED) pattern.lastIndex = end;
    const before = /[\w.-]*$/.exec(text.slice(Math.max(0, match.index - 40), match.index))?.[0] ?? '';
    const name = before + (/^[a-z]+/i.exec(match[0])?.[0] ?? '');
    // `NAME=value` with no spaces is a line of a shell or an env file, where a bare word is no variable.
    const isLiteral = match[1] !== undefined || (/^[A-Z0-9_]+$/.test(name) && /^\w+=$/.test(match[0]));
    if (!isSecretValue(name, text.slice(start, end), isLiteral)) continue;
    pattern.lastIndex = end;
    yield { kind: kindOf(name), start, end };
  }
}

function* headers(text: string): Generator<Span> {
  for (const match of text.matchAll(HEADER)) {
    const [start = 0, end = 0] = match.indices?.[1] ?? match.indices?.[2] ?? [];
    const value = text.slice(start, end);
    const isOpaque = (run: string): boolean => !isWordy(run) && !isStandIn(run);
    if (!CODE.test(value) && value.match(OPAQUE)?.some(isOpaque))
      yield { kind: /^(set-)?cookie/i.test(match[0]) ? 'cookie' : 'authorization header', start, end };
  }
}

function* urlPasswords(text: string): Generator<Span> {
  for (const match of text.matchAll(URL_PASSWORD)) {
    const [, user, password = ''] = match;
    const [start = 0, end = 0] = match.indices?.[2] ?? [];
    if (password !== user && !isStandIn(password) && !SAMPLE_PASSWORD.test(password))
      yield { kind: 'password in a URL', start, end };
  }
}

/** These places are weaker evidence than an assignment, so the value must look random too. */
function* placed(text: string, pattern: RegExp, implied = '', kind?: string): Generator<Span> {
  for (const { groups, indices } of text.matchAll(pattern)) {
    const { name = implied, value = '' } = groups ?? {};
    const [start = 0, end = 0] = indices?.groups?.value ?? [];
    if (isSecretValue(name, value, true) && !isWordy(value) && /\d|[a-z][A-Z]/.test(value))
      yield { kind: kind ?? kindOf(name), start, end };
  }
}

export const settingSpans = (text: string): Span[] => [
  ...urlPasswords(text),
  ...headers(text),
  ...assignments(text),
  ...PAIRS.flatMap((pattern) => [...placed(text, pattern)]),
  ...placed(text, PASSWORDS, 'password'),
  ...placed(text, DOCKER_LOGIN, 'secret'),
  ...placed(text, URL_TOKEN, 'token', 'token in a URL'),
];
