/** For where nobody reports a count. */
export const guessTokens = (texts: readonly string[]): number => Math.ceil(texts.join('').length / 4);
