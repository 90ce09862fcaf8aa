// The records behind a run's report, with their outcome at each stage.

import { usePaged } from "../api/queries.js";
import { html } from "../ui/html.js";
import { Badge, State } from "../ui/indicators.js";
import { Empty, Section, Table } from "../ui/layout.js";
import { ShortValue } from "../ui/value.js";

function Stage({ result }) {
  if (!result) return html`<span class="muted none">–</span>`;
  const { outcome, error, retry_at } = result;
  return html`
    ${error ? html`<${State} state=${retry_at ? "retrying" : "failed"} />` : html`<${Badge}>${outcome}<//>`}
    ${(error ?? result.result) !== null && html`<p class="muted"><${ShortValue} value=${error ?? result.result} /></p>`}
  `;
}

export function Records({ run, stages }) {
  const query = usePaged("records", { run: run.id }, 10);
  const columns = [
    {
      title: "Record",
      cell: ({ id, data, erased }) => html`
        <strong>${id}</strong>
        <p class="muted">${erased ? "erased" : html`<${ShortValue} value=${data} maxLength=${120} />`}</p>
      `,
    },
    ...stages.map(({ name }) => ({
      title: name,
      label: name,
      cell: (record) =>
        html`<${Stage} result=${Object.hasOwn(record.stages, name) && record.stages[name]} />`,
    })),
  ];
  const none = html`<${Empty} icon="layers" title="The records are no longer kept">The report still counts them.<//>`;
  return html`<${Section} title="Records" total=${run.records} description="What the report counts.">
    <${Table} label="Records" query=${query} columns=${columns} empty=${none} />
  <//>`;
}
