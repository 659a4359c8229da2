import { useRef } from "preact/hooks";
import { api, prefix } from "../api/client";
import type { Exchange } from "../api/types";
import { fetchPayload } from "../payload/PayloadCard";
import { useQuery } from "../state/query";
import { useUrl } from "../state/url";
import { ActionButton, ConfirmButton, DialogButton } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { Editor } from "../ui/Editor";
import { Notice } from "../ui/layout";
import { Loaded } from "../ui/Loaded";

const mostEdited = 4 << 20;

const isScheduledRetry = ({ status, attempt = 1 }: Exchange) => status === "pending" && attempt > 1;

export const retry = (id: string) => api.post("/exchanges/{id}/retry", { path: { id } });

export const DismissButton = ({ id }: { id: string }) => (
  <ConfirmButton
    label="Dismiss"
    needs="operator"
    question="Dismiss it?"
    done="Dismissed."
    run={() => api.post("/attention/{id}/dismiss", { path: { id } })}
  >
    It leaves the list of what needs attention without being delivered. It stays on record.
  </ConfirmButton>
);

export const CancelButton = ({ id }: { id: string }) => (
  <ConfirmButton
    label="Call off"
    needs="operator"
    look="destructive"
    question="Call off this delivery?"
    done="Called off."
    run={() => api.post("/exchanges/{id}/cancel", { path: { id } })}
  >
    It is not tried again by itself, and will need attention.
  </ConfirmButton>
);

export function ExchangeActions({ exchange, wasRetried }: { exchange: Exchange; wasRetried: boolean }) {
  const { go } = useUrl();
  const { id, status } = exchange;
  const show = (made: Exchange) => go(`/exchanges/${made.id}`);
  const mayRetry =
    isScheduledRetry(exchange) || (!wasRetried && ["failed", "rejected", "invalid", "unrouted"].includes(status));
  return (
    <>
      {exchange.needsAttention && <DismissButton id={id} />}
      {status === "pending" && <CancelButton id={id} />}
      {["succeeded", "routed"].includes(status) && (
        <ConfirmButton
          label="Replay"
          needs="operator"
          question="Send it again?"
          run={() => api.post("/exchanges/{id}/replay", { path: { id } }).then(show)}
        >
          It goes out under a new message id, so the receiver will take it as new.
        </ConfirmButton>
      )}
      {mayRetry && (
        <DialogButton label="Edit and retry" needs="operator">
          {(close) => <EditAndRetry exchange={exchange} onClose={close} onRetried={show} />}
        </DialogButton>
      )}
      {mayRetry && (
        <ActionButton
          label={status === "pending" ? "Retry now" : "Retry"}
          needs="operator"
          look="primary"
          run={() => retry(id).then(show)}
        />
      )}
    </>
  );
}

function EditAndRetry({
  exchange: { id, input },
  onClose,
  onRetried,
}: {
  exchange: Exchange;
  onClose: () => void;
  onRetried: (made: Exchange) => void;
}) {
  const query = useQuery(id, (signal) => fetchPayload(`${prefix}/exchanges/${id}/input`, input, mostEdited, signal));
  const edited = useRef<string>(undefined);
  const isEditable = query.data && !query.data.binary && !query.data.cut && !query.data.guessed;
  const run = async () => {
    // The hub takes an empty body for no edit.
    if (edited.current === "") throw new Error("The input cannot be empty.");
    onRetried(
      await api.post("/exchanges/{id}/retry", {
        path: { id },
        text: edited.current,
        headers: { "Content-Type": "text/plain; charset=utf-8" },
      }),
    );
  };
  return (
    <Dialog
      wide
      title="Edit and retry"
      onClose={onClose}
      submit={isEditable ? { label: "Retry with this input", run } : undefined}
    >
      <Loaded query={query}>
        {({ text, binary, guessed }) =>
          isEditable ? (
            <>
              <p class="muted">The original stays on record.</p>
              <div class="tall">
                <Editor label="Edited input" initial={text} onChange={(changed) => (edited.current = changed)} />
              </div>
            </>
          ) : (
            <Notice>
              It is {binary ? "binary" : guessed ? "in a character set that nothing states" : "too large to edit here"}.
              Download it, change it, and run <code>bitween exchange retry {id} --input FILE</code>.
            </Notice>
          )
        }
      </Loaded>
    </Dialog>
  );
}
