import { api, prefix } from "../api/client";
import type { Exchange } from "../api/types";
import { PayloadCard } from "../payload/PayloadCard";
import { linkTo } from "../resources/links";
import { useQuery } from "../state/query";
import { href } from "../state/url";
import { Badge } from "../ui/Badge";
import { capital } from "../ui/format";
import { Card, Facts, Notice, Page } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Ago, Time } from "../ui/Time";
import { ExchangeActions } from "./actions";
import { labelOf, propertiesOf } from "./describe";
import { Journey } from "./Journey";
import { Headers, originFacts } from "./origin";

const mostSteps = 200;

async function loadJourney(id: string, signal: AbortSignal) {
  const exchange = await api.get("/exchanges/{id}", { path: { id }, signal });
  const whole = await api.get("/exchanges", { query: { journey: exchange.journey, limit: mostSteps }, signal });
  // Of a message with thousands of parts, show the part that was asked for.
  const { items } = whole.next
    ? await api.get("/exchanges", { query: { document: exchange.document ?? id, limit: mostSteps }, signal })
    : whole;
  return { exchange, steps: [...items, exchange], isPartial: !!whole.next };
}

export function ExchangePage({ id }: { id: string }) {
  const query = useQuery(id, (signal) => loadJourney(id, signal), 1500);
  const shown = query.data?.exchange;
  const retried = query.data?.steps.find((step) => step.retryOf === id);
  return (
    <Page
      title={shown ? labelOf(shown) + (shown.subscription ? ` → ${shown.subscription}` : "") : "Exchange"}
      parent={["Exchanges", "/exchanges"]}
      badge={shown && <Badge state={shown.status} />}
      actions={shown && <ExchangeActions exchange={shown} wasRetried={!!retried} />}
    >
      <Loaded query={query}>
        {({ exchange, steps, isPartial }) => (
          <>
            <Explanation exchange={exchange} retried={retried} />
            <Card
              title="Journey"
              actions={
                isPartial && (
                  <a href={href("/exchanges", { journey: exchange.journey })}>This is a part: list all of it</a>
                )
              }
            >
              <Journey steps={steps} current={id} />
            </Card>
            <div class="payloads">
              {(["input", "output", "response"] as const).map((name) => {
                const file = exchange[name];
                return (
                  file && (
                    <PayloadCard
                      key={name}
                      title={capital(name)}
                      id={id}
                      url={`${prefix}/exchanges/${id}/${name}`}
                      file={file}
                    />
                  )
                );
              })}
            </div>
            <Details exchange={exchange} />
            <Headers headers={steps.find((step) => step.id === (exchange.document ?? id))?.headers} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Explanation({ exchange, retried }: { exchange: Exchange; retried?: Exchange }) {
  const { error, status, waitsFor, dueAt, notes } = exchange;
  return (
    <>
      {error && <Notice tone="bad">{error}</Notice>}
      {retried && (
        <Notice>
          It has <a href={`/exchanges/${retried.id}`}>a later attempt</a>, which{" "}
          {retried.status === "pending" ? "is pending" : `ended as ${retried.status}`}.
        </Notice>
      )}
      {status === "unrouted" && !retried && (
        <Notice tone="warn">No route or filter matched it. Add one, then retry it.</Notice>
      )}
      {waitsFor ? (
        <Notice>
          It waits for <a href={`/exchanges/${waitsFor}`}>an earlier delivery</a> with the same order key.
        </Notice>
      ) : (
        dueAt && (
          <Notice>
            Due <Ago at={dueAt} />.
          </Notice>
        )
      )}
      {notes?.map((note) => (
        <Notice key={note} tone="warn">
          {note}
        </Notice>
      ))}
    </>
  );
}

function Details({ exchange }: { exchange: Exchange }) {
  const { failure, finishedAt } = exchange;
  const properties = propertiesOf(exchange).slice(0, 100);
  return (
    <Card title="Details">
      <Facts
        facts={{
          ID: <code>{exchange.id}</code>,
          Type: exchange.informationType.startsWith("bitween.")
            ? exchange.informationType
            : linkTo("information-types", exchange.informationType),
          Subscription: linkTo("subscriptions", exchange.subscription),
          Attempt: exchange.attempt,
          Failure: failure && [failure.kind, failure.status].filter(Boolean).join(", status "),
          Created: <Time at={exchange.createdAt} />,
          Finished: finishedAt && <Time at={finishedAt} />,
          ...originFacts(exchange),
          "Promoted properties": properties.length > 0 && (
            <div class="row tight">
              {properties.map(([name, value]) => (
                <a class="tag" href={href("/exchanges", { property: `${name}:${value}` })}>
                  {name}: {value}
                </a>
              ))}
            </div>
          ),
        }}
      />
    </Card>
  );
}
