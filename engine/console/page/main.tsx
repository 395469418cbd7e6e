import { render } from 'preact';
import { messageOf } from '../../values/errors.ts';
import { signIn } from './api.ts';
import { App } from './app.tsx';
import { address, setQuery } from './router.ts';
import { chosenTheme, isEmbedded, listenToParent, showTheme } from './theme.ts';

const { searchParams } = address.get();
const token = searchParams.get('token');
if (token !== null) setQuery({ token: undefined });
showTheme(searchParams.get('theme') ?? chosenTheme.get());
if (isEmbedded) listenToParent();

const refusal = token ? await signIn(token).then(() => undefined, messageOf) : undefined;
render(<App refusal={refusal} />, document.body.appendChild(document.createElement('div')));
