// The API's answers, taken from the code that gives them. Nothing but types may come from the server's modules.
import type { runDetail, runHeading } from '../../server/api/views.ts';
import type { list } from '../server/panels.ts';
import type { approvals, timeline } from '../server/runs.ts';

export type { LiveFrame, LiveInput, LivePage, LiveStatus, Point } from '../../contract/live.ts';
export type { PanelAction, PanelItem } from '../../contract/panel.ts';
export type { Schema } from '../../contract/schema.ts';
export type { WorkflowView } from '../../project/describe.ts';
export type { Receipt } from '../../receipt/receipt.ts';
export type { OpenQuestion } from '../../run/durable/steering.ts';
export type { StepView } from '../../run/durable/view.ts';
export type { Artifact } from '../../run/journal.ts';
export type { ServerStatus } from '../../server/status.ts';
export type { RecordedDelivery } from '../../store/deliveries.ts';
export type { Diagnostic } from '../../workflow/diagnostic.ts';
export type { ConfigView } from '../server/config.ts';
export type { Graph, GraphNode } from '../server/graph.ts';
export type { SecretView } from '../server/secrets.ts';
export type { Change } from '../server/yaml-edit.ts';

export type RunHeading = ReturnType<typeof runHeading>;
export type Run = ReturnType<typeof runDetail>;
export type Approval = ReturnType<typeof approvals>['body'][number];
export type TimelinePage = ReturnType<typeof timeline>['body'];
export type Span = TimelinePage['steps'][number];
export type PanelView = Awaited<ReturnType<typeof list>>['body'][number];
