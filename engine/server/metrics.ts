import type { Service } from './service.ts';

const BUCKETS = [0.1, 1, 10, 60, 600, 3600, Infinity];

type Labels = Readonly<Record<string, string>>;

const labelText = (labels: Labels): string => {
  const pairs = Object.entries(labels).map(
    ([name, value]) => `${name}="${value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`,
  );
  return pairs.length > 0 ? `{${pairs.join(',')}}` : '';
};

function metric(
  name: string,
  type: string,
  help: string,
  samples: readonly (readonly [suffix: string, labels: Labels, value: number])[],
): string {
  return [
    `# HELP ${name} ${help}`,
    `# TYPE ${name} ${type}`,
    ...samples.map(([suffix, labels, value]) => `${name}${suffix}${labelText(labels)} ${value}`),
  ].join('\n');
}

/** Counts what this process has seen since it started, in Prometheus's text format. */
export class Metrics {
  readonly #service: Service;
  readonly #runs = new Map<string, { labels: Labels; seconds: number; buckets: number[] }>();
  readonly #deliveries = new Map<string, { labels: Labels; count: number }>();

  constructor(service: Service) {
    this.#service = service;
    service.engine.listeners.add(({ workflow, status, started_at, ended_at }) => {
      if (ended_at === null) return;
      const row = this.#runs.get(`${status} ${workflow}`) ?? {
        labels: { workflow, status },
        seconds: 0,
        buckets: BUCKETS.map(() => 0),
      };
      const seconds = (ended_at - (started_at ?? ended_at)) / 1000;
      row.seconds += seconds;
      row.buckets = row.buckets.map((count, at) => count + Number(seconds <= (BUCKETS[at] ?? 0)));
      this.#runs.set(`${status} ${workflow}`, row);
    });
    service.intake.listeners.add(({ trigger, outcome }) => {
      const count = (this.#deliveries.get(`${trigger} ${outcome}`)?.count ?? 0) + 1;
      this.#deliveries.set(`${trigger} ${outcome}`, { labels: { trigger, outcome }, count });
    });
  }

  text(): string {
    const { store, registry } = this.#service;
    const runs = [...this.#runs.values()];
    const durations = runs.flatMap(({ labels, seconds, buckets }) => [
      ...buckets.map(
        (count, at) => ['_bucket', { ...labels, le: String(BUCKETS[at]).replace('Infinity', '+Inf') }, count] as const,
      ),
      ['_sum', labels, seconds] as const,
      ['_count', labels, buckets.at(-1) ?? 0] as const,
    ]);
    const invalid = [...registry.workflows.values()].filter(({ diagnostics }) => diagnostics.length > 0).length;
    const all = [
      metric(
        'tidegate_runs',
        'gauge',
        'Runs that have not ended.',
        Object.entries(store.runs.liveCounts()).map(([status, count]) => ['', { status }, count]),
      ),
      metric(
        'tidegate_runs_total',
        'counter',
        'Runs that have ended.',
        runs.map(({ labels, buckets }) => ['', labels, buckets.at(-1) ?? 0]),
      ),
      metric('tidegate_run_duration_seconds', 'histogram', "From a run's start to its end.", durations),
      metric(
        'tidegate_deliveries_total',
        'counter',
        'Events at triggers.',
        [...this.#deliveries.values()].map(({ labels, count }) => ['', labels, count]),
      ),
      metric('tidegate_invalid_files', 'gauge', 'Workflows, and the config, that have mistakes.', [
        ['', {}, invalid + Number(registry.configDiagnostics.length > 0)],
      ]),
      metric('process_resident_memory_bytes', 'gauge', 'Resident memory.', [['', {}, process.memoryUsage.rss()]]),
    ];
    return `${all.join('\n')}\n`;
  }
}
