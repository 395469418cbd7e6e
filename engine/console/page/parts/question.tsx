import { useState } from 'preact/hooks';
import { fieldsSchema } from '../../../schema/navigate.ts';
import { announce, send } from '../api.ts';
import { useAction } from '../hooks.ts';
import type { OpenQuestion } from '../types.ts';
import { Dialog, Form, Notice, Time } from './basics.tsx';
import { Fields, useValues } from './fields.tsx';

/** The message is plain text, so that the person sees every character of what they approve. */
export function Question({ run, question }: { run: string; question: OpenQuestion }) {
  const { step, message, fields, expires_at } = question;
  const values = useValues();
  const action = useAction();
  const [reason, setReason] = useState<string>();
  const answer = (verb: string, body: object) =>
    action.run(async () => {
      setReason(undefined);
      await send('POST', `/api/runs/${run}/${verb}`, { step, by: 'console', ...body });
      announce('refresh');
    });
  return (
    <>
      <Form onSubmit={() => answer('approve', { fields: values.value })}>
        <p class="message">{message}</p>
        <Fields schema={fieldsSchema(fields)} {...values} />
        <Notice>{action.error}</Notice>
        <div class="row">
          <button type="submit" class="primary" disabled={action.busy}>
            Approve
          </button>
          <button type="button" class="danger" disabled={action.busy} onClick={() => setReason('')}>
            Reject
          </button>
          <span class="about">
            Step {step}
            {expires_at && [', expires ', <Time key="at" at={expires_at} />]}
          </span>
        </div>
      </Form>
      {reason !== undefined && (
        <Dialog title="Reject this step?" onClose={() => setReason(undefined)}>
          <Form onSubmit={() => answer('reject', { reason: reason || undefined })}>
            <label class="stack close">
              Reason (optional)
              <input value={reason} maxLength={2000} onInput={(event) => setReason(event.currentTarget.value)} />
            </label>
            <button type="submit" class="danger">
              Reject
            </button>
          </Form>
        </Dialog>
      )}
    </>
  );
}
