// The home page: open conflicts on one side, the selected one's findings on the other.

import { useInboxCounts } from "../api/inbox-counts.js";
import { patternOf, usePaged, useQuery } from "../api/queries.js";
import { useSeen } from "../topic/changes.js";
import { Leaders } from "../topic/leaders.js";
import { topicKey, topicParams } from "../topic/names.js";
import { TopicPanel, TopicUpdates } from "../topic/panel.js";
import { TopicState } from "../topic/summary.js";
import { CopyLink, Pager, Search } from "../ui/controls.js";
import { count, number } from "../ui/format.js";
import { classes, html, useRef } from "../ui/html.js";
import { Badge, Icon, Time } from "../ui/indicators.js";
import { AllClear, Back, Loaded, NoMatch, Page } from "../ui/layout.js";
import { href, topicHref } from "../ui/route.js";
import { useStableList } from "../ui/stable-list.js";

const PAGE_SIZE = 20;
const SELECTION = ["subject", "attribute"];

/** Keeps the selected row in its place once it is settled, so that `j` leads on to the next. */
function useKeptSelection(rows, key, scope) {
  const last = useRef({});
  const at = rows.findIndex((row) => row.key === key);
  if (at >= 0) last.current = { scope, at, row: rows[at] };
  const { row } = last.current;
  if (at >= 0 || !row || row.key !== key || last.current.scope !== scope) return rows;
  return rows.toSpliced(last.current.at, 0, { ...row, removed: true });
}

export function Conflicts({ params }) {
  const filter = { subject: patternOf(params.q), attribute: patternOf(params.of) };
  const query = usePaged("conflicts", filter, PAGE_SIZE, { inUrl: true });
  const { conflicts, total } = useInboxCounts();
  const { rows: listedRows, pointerHandlers } = useStableList(
    query.data ?? [],
    topicKey,
    query.stale,
  );
  // The first conflict opens automatically, and stays open while the list changes.
  const opened = useRef({});
  const scope = JSON.stringify([filter, query.pager.number]);
  if (!query.stale && (opened.current.scope !== scope || !opened.current.topic)) {
    opened.current = { scope, topic: listedRows[0]?.item };
  }
  const hasSelection = Boolean(params.subject && params.attribute);
  const chosen = hasSelection ? params : opened.current.scope === scope && opened.current.topic;
  const rows = useKeptSelection(listedRows, hasSelection && topicKey(params), opened.current.scope);
  const filtered = Boolean(filter.subject || filter.attribute);
  const isClear = query.data?.length === 0 && !filtered && !chosen && !query.pager.back;
  const linkTo = (topic) => href("conflicts", { ...params, ...topicParams(topic) });
  const listed = chosen && query.data?.find((topic) => topicKey(topic) === topicKey(chosen));
  const tools = html`
    <${Search} label="Search subjects" clears=${SELECTION} />
    <${Search} param="of" label="Attribute" clears=${SELECTION} />
  `;
  return html`
    <${Page}
      wide
      title="Conflicts"
      badge=${conflicts > 0 && html`<${Badge} tone="warn">${number(conflicts)} open<//>`}
      tools=${!isClear && tools}
    >
      ${
        isClear
          ? html`<${NoConflicts} waiting=${total} />`
          : html`
              <div class=${classes("split", hasSelection && "has-selection")}>
                <section class="split-list" aria-label="Open conflicts">
                  <div
                    class="split-rows"
                    key=${opened.current.scope}
                    aria-busy=${query.stale}
                    ...${pointerHandlers}
                  >
                    <${Loaded} query=${query}>
                      ${() =>
                        rows.map(
                          ({ key, item, removed }) => html`
                            <${Row}
                              key=${key}
                              topic=${item}
                              removed=${removed}
                              to=${linkTo(item)}
                              current=${chosen && key === topicKey(chosen)}
                            />
                          `,
                        )}
                    <//>
                    ${
                      query.data &&
                      !rows.length &&
                      (filtered
                        ? html`<${NoMatch} />`
                        : html`<${AllClear} title="No open conflicts">New ones appear here.<//>`)
                    }
                  </div>
                  <${Pager} pager=${query.pager} />
                </section>
                ${
                  chosen &&
                  html`
                    <${Detail}
                      key=${topicKey(chosen)}
                      name=${topicParams(chosen)}
                      listed=${listed}
                      link=${linkTo(chosen)}
                      back=${linkTo({})}
                    />
                  `
                }
              </div>
            `
      }
    <//>
  `;
}

function NoConflicts({ waiting }) {
  return html`<${AllClear} title="No open conflicts">
    ${waiting > 0 && html`But <a href=${href("inbox")}>the inbox has ${count(waiting, "item")}</a> for you. `}
    When agents disagree, the rivals appear here at once. What is settled is
    ${" under "}<a href=${href("topics")}>Topics</a>.
  <//>`;
}

function Row({ topic, to, current, removed }) {
  return html`
    <a
      class=${classes("conflict row-link", removed && "removed")}
      href=${to}
      aria-current=${current ? "true" : undefined}
      data-opens-beside
    >
      <span class="conflict-line">
        <strong class="truncate">${topic.subject}</strong>
        <span class="muted end">
          ${removed ? "left the list" : topic.updated && html`<${Time} time=${topic.updated} />`}
        </span>
      </span>
      <span class="conflict-line muted">
        <span class="truncate">${topic.attribute}</span>
        ${
          topic.rulings.some(({ challenges }) => challenges > 0)
            ? html`<span class="end challenged">ruling challenged</span>`
            : topic.findings.length > 2 &&
              html`<span class="end">${count(topic.findings.length, "value")}</span>`
        }
      </span>
      ${topic.question && html`<span class="truncate muted">${topic.question}</span>`}
      <${Leaders} topic=${topic} />
    </a>
  `;
}

function Detail({ name, listed, link, back }) {
  const query = useQuery("topic", name);
  const topic = query.data ?? listed;
  const seen = useSeen();
  return html`
    <section class="split-detail" aria-label="The chosen topic" tabindex="0">
      <span class="on-narrow"><${Back} to=${back} caption="All conflicts" /></span>
      <header class="detail-head">
        <div>
          <div class="row">
            <h2>${name.subject}</h2>
            ${topic && html`<${TopicState} topic=${topic} />`}
          </div>
          <p class="muted">${name.attribute}</p>
        </div>
        <div class="row end">
          <a class="button" href=${topicHref(name)}>
            <${Icon} name="chart-line" />
            History
          </a>
          <${CopyLink} to=${link} />
        </div>
      </header>
      <${Loaded} query=${{ ...query, data: topic }}>
        ${() => html`<${TopicPanel} topic=${topic} seen=${seen} />`}
      <//>
      ${topic && html`<${TopicUpdates} topic=${topic} seen=${seen} />`}
    </section>
  `;
}
