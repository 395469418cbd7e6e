/** Where a credential stands in a text. */
export interface Span {
  kind: string;
  start: number;
  end: number;
}

/**
 * Shapes that secretlint misses, or knows only at one exact length. Where there is a group, it is the credential.
 * Each starts at a fixed prefix that its own body cannot follow, or is bounded, so that a scan stays linear.
 */
const SHAPES: readonly (readonly [kind: string, pattern: RegExp])[] = [
  [
    'private key',
    /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[\s\S]){0,16000}(?=-----END )|(?:(?:\s|\\[rn]){1,80}(?:[A-Z][\w-]{1,20}: [^\n\\]{1,80}|[\w+/=]{16,}|[\w+/=]{1,15}(?=\s{1,80}[-=]|\\[rn]))){0,400})(?:(?:\s|\\[rn]){0,80}-----END [A-Z0-9 ]{1,50}-----)?/dg,
  ],
  ['private key', /^Private-Lines: \d+\s+([\w+/=\r\n]{40,})/dgm],
  // The same header in base64, as in a kubeconfig. The second part is "PRIVATE KEY" at each of its three offsets.
  [
    'private key',
    /LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,20}?(?:UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)[A-Za-z0-9+/]{20,}={0,2}/dg,
  ],
  ['AWS key id', /\b(?:AKIA|ASIA|AGPA|AIDA|AROA|AIPA|ANPA|ANVA)[A-Z0-9]{16}\b/dg],
  ['GitHub token', /(?<![A-Za-z])(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})/dg],
  ['GitLab token', /(?<![A-Za-z])gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.\w+){0,2}/dg],
  ['API key', /(?<![\w-])sk-(?=[\w-]{0,200}?[A-Za-z0-9]{16})[\w-]{20,}/dg],
  ['Slack token', /\bxox[baprs]-[A-Za-z0-9-]{10,}/dg],
  ['npm token', /\bnpm_[A-Za-z0-9]{36,}/dg],
  ['Hugging Face token', /\bhf_[A-Za-z0-9]{30,}/dg],
  ['Stripe key', /\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}/dg],
  ['Twilio key', /\bSK[0-9a-f]{32}\b/dg],
  ['Google API key', /\bAIza[\w-]{35}/dg],
  ['Azure key', /\b(?:AccountKey|SharedAccessKey)=([A-Za-z0-9+/]{20,}={0,2})/dg],
  ['Alibaba or Tencent key id', /\b(?:LTAI|AKID)[A-Za-z0-9]{12,}/dg],
  ['JWT', /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}/dg],
  ['Slack webhook', /hooks\.slack\.com\/(?:services|workflows|triggers)\/([\w/]{20,})/dg],
  ['Discord webhook', /discord(?:app)?\.com\/api\/(?:v\d+\/)?webhooks\/(\d+\/[\w-]{20,})/dg],
];

export const FILLER = /x{6}|X{6}|\*{4}|0{12}|\.{3}|…|EXAMPLE/;
const PLACEHOLDER =
  /your|example|placeholder|change[-_]?me|redacted|masked|dummy|sample|replace|(?:^|[-_])(?:fake|test|here|todo|none)(?:$|[-_])/i;
const REFERENCE = /^[$%@#&*]\(?[A-Za-z_][\w:]*\)?%?$|[$#%]\{|\$\(|\{\{|^[<[{].*[>\]}]$|%\(?\w*\)?s$/;

/** A value that stands for a credential and is none. */
export const isStandIn = (value: string): boolean =>
  FILLER.test(value) || PLACEHOLDER.test(value) || REFERENCE.test(value);

/** A real key may hold filler by chance, so one counts as a sample only when next to nothing of it is left. */
const isElidedKey = (block: string): boolean => /\.{3}|…/.test(block) && !/[A-Za-z0-9+/]{16}/.test(block);

export function* shapeSpans(text: string): Generator<Span> {
  for (const [kind, pattern] of SHAPES) {
    for (const match of text.matchAll(pattern)) {
      const [start = 0, end = 0] = match.indices?.[1] ?? match.indices?.[0] ?? [];
      const isSample = kind === 'private key' ? isElidedKey(match[0]) : FILLER.test(match[0]);
      if (!isSample) yield { kind, start, end };
    }
  }
}
