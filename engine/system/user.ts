import { userInfo } from 'node:os';

export function userName(fallback: string): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name.
    return fallback;
  }
}
