import { useState } from 'preact/hooks';
import { signIn } from '../api.ts';
import { useAction } from '../hooks.ts';
import { Form, Notice } from '../parts/basics.tsx';

export function SignIn({ refusal }: { refusal?: string }) {
  const [typed, setTyped] = useState('');
  const action = useAction();
  const token = (): string =>
    new URLSearchParams(/^https?:.*?\?(.*)/.exec(typed.trim())?.[1]).get('token') ?? typed.trim();
  return (
    <main class="sign-in">
      <Form layout="card stack padded" onSubmit={() => action.run(() => signIn(token()))}>
        <img src="/console/icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to Tidegate</h1>
        <p class="dim">
          Open the link that <code>tidegate serve</code> printed, which works once, or paste the token. The lines below
          that link say where the token is.
        </p>
        <label class="stack close">
          Token
          <input type="password" required autocomplete="off" onInput={(event) => setTyped(event.currentTarget.value)} />
        </label>
        <Notice>{action.error ?? refusal}</Notice>
        <button type="submit" class="primary" disabled={action.busy}>
          Sign in
        </button>
      </Form>
    </main>
  );
}
