CREATE TABLE public.accounts (
    name text NOT NULL,
    role text NOT NULL,
    password_hash text,
    subject text,
    by_claim bigint DEFAULT 0 NOT NULL,
    created_at bigint NOT NULL,
    last_login_at bigint
);


CREATE TABLE public.attention (
    id bigint NOT NULL,
    document bigint,
    order_key bigint,
    alerted bigint DEFAULT 0 NOT NULL
);


CREATE TABLE public.audit (
    id bigint NOT NULL,
    actor text,
    action text NOT NULL,
    target text NOT NULL,
    text_before text,
    text_after text
);


CREATE TABLE public.bookmarks (
    subscription text NOT NULL,
    data_source text NOT NULL,
    value bytea NOT NULL
);


CREATE TABLE public.dedupe_keys (
    hash bytea NOT NULL,
    realm text NOT NULL,
    body bigint NOT NULL,
    document bigint NOT NULL
);


CREATE TABLE public.deliveries (
    id bigint NOT NULL,
    document bigint NOT NULL,
    subscription text NOT NULL,
    gateway text,
    chain bigint NOT NULL,
    message_id bigint NOT NULL,
    retry_of bigint,
    attempt bigint NOT NULL,
    undecided bigint NOT NULL,
    partner text,
    parent bigint,
    input bigint,
    depth bigint,
    status text NOT NULL,
    finished_at bigint NOT NULL,
    failure text,
    notes text,
    passed_through bigint NOT NULL,
    output_type text,
    response_type text,
    response bytea,
    output bytea
);
ALTER TABLE ONLY public.deliveries ALTER COLUMN output SET STORAGE EXTERNAL;


CREATE TABLE public.disabled_nodes (
    name text NOT NULL
);


CREATE TABLE public.documents (
    id bigint NOT NULL,
    information_type text NOT NULL,
    status text NOT NULL,
    properties text,
    error text,
    notes text,
    partner text,
    journey bigint,
    parent bigint,
    retry_of bigint,
    depth bigint,
    gateway text,
    data_source text,
    endpoint text,
    message_id text,
    correlation_id text,
    envelope text,
    size bigint NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE ONLY public.documents ALTER COLUMN body SET STORAGE EXTERNAL;


CREATE TABLE public.errands (
    id bigint NOT NULL,
    run bigint NOT NULL,
    taken bigint DEFAULT 0 NOT NULL,
    request bytea NOT NULL,
    reply bytea
);


CREATE TABLE public.inputs (
    id bigint NOT NULL,
    document bigint NOT NULL,
    content_type text,
    body bytea NOT NULL
);


CREATE TABLE public.installation (
    id bigint NOT NULL,
    config_revision bigint DEFAULT 0 NOT NULL,
    last_run bigint DEFAULT 0 NOT NULL,
    admin_token_hash bytea,
    key_fingerprint bytea,
    key_since_run bigint DEFAULT 0 NOT NULL
);


CREATE TABLE public.job_items (
    job bigint NOT NULL,
    exchange bigint NOT NULL,
    is_document bigint NOT NULL,
    result bigint
);


CREATE TABLE public.jobs (
    id bigint NOT NULL,
    action text NOT NULL,
    description text,
    total bigint NOT NULL,
    allowed bigint DEFAULT 0 NOT NULL,
    done bigint DEFAULT 0 NOT NULL,
    reached bigint DEFAULT 0 NOT NULL,
    cancelled bigint DEFAULT 0 NOT NULL
);


CREATE TABLE public.leases (
    data_source text NOT NULL,
    run bigint,
    term bigint NOT NULL
);


CREATE TABLE public.order_heads (
    order_key bigint NOT NULL,
    chain bigint,
    tail bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate='false');


CREATE TABLE public.parked (
    id bigint NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    original bigint,
    gateway text,
    data_source text,
    endpoint text,
    message_id text,
    correlation_id text,
    envelope text,
    size bigint NOT NULL,
    body bytea NOT NULL
);


CREATE TABLE public.partner_keys (
    id bigint NOT NULL,
    partner text NOT NULL,
    hint text NOT NULL,
    hash bytea NOT NULL
);


CREATE TABLE public.resources (
    section text NOT NULL,
    name text NOT NULL,
    definition text NOT NULL,
    file text,
    sealed bytea
);


CREATE TABLE public.runs (
    id bigint NOT NULL,
    node text NOT NULL,
    slot bigint NOT NULL,
    leaving bigint DEFAULT 1 NOT NULL,
    started_at bigint NOT NULL,
    seen_at bigint NOT NULL,
    report bytea
);


CREATE TABLE public.schema_versions (
    version bigint NOT NULL
);


CREATE TABLE public.search_blocks (
    id bigint NOT NULL,
    low bigint NOT NULL,
    high bigint NOT NULL,
    is_full bigint NOT NULL,
    bloom bytea
);
ALTER TABLE ONLY public.search_blocks ALTER COLUMN bloom SET STORAGE PLAIN;


CREATE TABLE public.sessions (
    hash bytea NOT NULL,
    account text NOT NULL,
    expires_at bigint NOT NULL
);


CREATE TABLE public.setup_links (
    hash bytea NOT NULL,
    account text,
    expires_at bigint NOT NULL
);


CREATE TABLE public.tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    created_by text NOT NULL,
    expires_at bigint NOT NULL,
    hash bytea NOT NULL
);


CREATE TABLE public.traffic (
    step bigint NOT NULL,
    start bigint NOT NULL,
    run bigint NOT NULL,
    totals text NOT NULL,
    by_name text NOT NULL
);


CREATE TABLE public.work (
    id bigint NOT NULL,
    document bigint NOT NULL,
    subscription text NOT NULL,
    gateway text,
    chain bigint NOT NULL,
    message_id bigint NOT NULL,
    retry_of bigint,
    attempt bigint NOT NULL,
    undecided bigint NOT NULL,
    partner text,
    parent bigint,
    input bigint,
    depth bigint,
    order_key bigint,
    sequence bigint,
    sent_digest bigint,
    due_at bigint,
    owner bigint
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');


INSERT INTO public.accounts VALUES ('operator', 'operator', 'argon2id m=19456 t=2 505750454d4c475235335a37374b415954593247545154575445 0fc30e183ed6f910755919f87a847075d6f3b5e9c52ded03317382aa25e0251d', NULL, 0, 1798901327034, 1798901327362);


INSERT INTO public.attention VALUES (1886284757471331329, 1886284757471331073, NULL, 0);
INSERT INTO public.attention VALUES (1886284757471331841, 1886284757471331585, NULL, 0);
INSERT INTO public.attention VALUES (1886284757805827330, 1886284757805827330, NULL, 0);
INSERT INTO public.attention VALUES (1886284757805827586, NULL, NULL, 0);


INSERT INTO public.audit VALUES (1886284757394784257, 'serve:config', 'create', 'information-types/order', NULL, 'name: order
format: json
promoted:
  n: .n
retention: 438000h
');
INSERT INTO public.audit VALUES (1886284757394784513, 'serve:config', 'create', 'information-types/row', NULL, 'name: row
format: json
promoted:
  id: .id
retention: 438000h
');
INSERT INTO public.audit VALUES (1886284757394784769, 'serve:config', 'create', 'data-sources/crm', NULL, 'name: crm
provider: postgres
dedupeWindow: 438000h
dedupeScope: endpoint
maxInFlightMessages: 10000
maxInFlightBytes: 16MiB
settings:
  url: postgres://***@127.0.0.1:23696/bitween_yno3fav3io6os6es65ttrqahg2?sslmode=***
');
INSERT INTO public.audit VALUES (1886284757394785025, 'serve:config', 'create', 'data-sources/shop', NULL, 'name: shop
provider: rabbitmq
dedupeWindow: 438000h
dedupeScope: dataSource
maxInFlightMessages: 10000
maxInFlightBytes: 16MiB
settings:
  url: amqp://***@127.0.0.1:25578/
');
INSERT INTO public.audit VALUES (1886284757394785281, 'serve:config', 'create', 'partners/acme', NULL, 'name: acme
properties:
  account: "4711"
');
INSERT INTO public.audit VALUES (1886284757394785537, 'serve:config', 'create', 'retry-policies/patient', NULL, 'name: patient
rules:
  - attempts: 3
    delay: 438000h
    jitter: 0
');
INSERT INTO public.audit VALUES (1886284757394785793, 'serve:config', 'create', 'bus-gateways/in', NULL, 'name: in
informationType: order
dataSource: shop
endpoint: in-DVEXM343
');
INSERT INTO public.audit VALUES (1886284757394786049, 'serve:config', 'create', 'api-gateways/batches', NULL, 'name: batches
informationType: order
partners:
  - acme
split: .orders[]
rateLimit: 10000/s
timeout: 30s
');
INSERT INTO public.audit VALUES (1886284757394786305, 'serve:config', 'create', 'subscriptions/broken', NULL, 'name: broken
informationType: order
filter: .n == 3
map: error
');
INSERT INTO public.audit VALUES (1886284757394786561, 'serve:config', 'create', 'subscriptions/first', NULL, 'name: first
informationType: order
filter: .n == 1
map: ''{n: "mapped"}''
next: second
');
INSERT INTO public.audit VALUES (1886284757394786817, 'serve:config', 'create', 'subscriptions/ordered', NULL, 'name: ordered
informationType: order
filter: .customer != null
orderBy: .customer
paused: true
delivery:
  adapter: bitween.bus.rabbitmq
  dataSource: shop
  settings:
    routingKey: out-3GGC6IU6
');
INSERT INTO public.audit VALUES (1886284757394787073, 'serve:config', 'create', 'subscriptions/rejected', NULL, 'name: rejected
informationType: order
filter: .n == 4
delivery:
  adapter: bitween.http
  settings:
    url: http://127.0.0.1:44293
');
INSERT INTO public.audit VALUES (1886284757394787329, 'serve:config', 'create', 'subscriptions/retried', NULL, 'name: retried
informationType: order
filter: .n == 5
retryPolicy: patient
delivery:
  adapter: bitween.http
  settings:
    url: http://127.0.0.1:44293
');
INSERT INTO public.audit VALUES (1886284757394787585, 'serve:config', 'create', 'subscriptions/rows', NULL, 'name: rows
informationType: row
receive:
  dataSource: crm
  query: SELECT id FROM customers
  cursor: id
  every: 50ms
  lateness: 10ms
');
INSERT INTO public.audit VALUES (1886284757394787841, 'serve:config', 'create', 'subscriptions/second', NULL, 'name: second
informationType: order
');
INSERT INTO public.audit VALUES (1886284757394788097, 'serve:config', 'create', 'subscriptions/skips', NULL, 'name: skips
informationType: order
filter: .n == 2
map: empty
');
INSERT INTO public.audit VALUES (1886284757394788353, 'serve:config', 'create', 'subscriptions/vault', NULL, 'name: vault
informationType: order
delivery:
  adapter: bitween.http
  settings:
    bearerToken: ''***''
    url: https://erp.example/
');
INSERT INTO public.audit VALUES (1886284757814214658, 'token:admin', 'create', 'partners/acme/keys/01a2d6df-e46a-7000-80b3-96b882b5b979', NULL, NULL);
INSERT INTO public.audit VALUES (1886284757822603522, 'token:admin', 'create', 'tokens/01a2d6df-e474-7000-80b3-96b882b5b979', NULL, 'name: "ci"
role: viewer
expiresAt: 2027-01-03T14:48:46Z
');
INSERT INTO public.audit VALUES (1886284757898100738, 'token:admin', 'create', 'accounts/operator', NULL, 'role: operator
# a new password
');


INSERT INTO public.bookmarks VALUES ('rows', 'crm', '\x7b22636f6c756d6e223a226964222c22736574746c6564223a5b2232225d2c2268656164223a5b2232225d2c2274616b656e223a5b363932373031373133343736313436363235315d7d');


INSERT INTO public.dedupe_keys VALUES ('\x8caaf4108140e249b4209e7263a0a8ef', 'crm', -4068612719570390017, 1886284757440922113);
INSERT INTO public.dedupe_keys VALUES ('\xab80df2f8fa4cd254e2a808fbc4f70a3', 'crm', -5221819410668328925, 1886284757440921601);
INSERT INTO public.dedupe_keys VALUES ('\xe98adb6995edebb30acdec48b06aa194', 'shop', -3931179393673810731, 1886284757470281729);
INSERT INTO public.dedupe_keys VALUES ('\xf282f676374bb8f36da9c2540c72b169', 'shop', 7294907987383325863, 1886284757471330561);
INSERT INTO public.dedupe_keys VALUES ('\x1b5f5899769911bff16ea4d3fa234885', 'shop', 8597011672604685515, 1886284757471331073);
INSERT INTO public.dedupe_keys VALUES ('\xc3a4bb085a7a53b91b7f7508e4ded1c1', 'shop', -6933845697231354403, 1886284757471331585);
INSERT INTO public.dedupe_keys VALUES ('\xfc51cf303dab6d78ab55115c5bd3b3d3', 'shop', 1933388047741552897, 1886284757471332097);
INSERT INTO public.dedupe_keys VALUES ('\x50947a3c09bbbcf75bee554b889104a3', 'shop', -1142512196692922683, 1886284757804777474);
INSERT INTO public.dedupe_keys VALUES ('\xd4101e4b7e96de8c6a7e2ab228e6f3ad', 'shop', -8912312876259248191, 1886284757805826306);
INSERT INTO public.dedupe_keys VALUES ('\x0d0c250d39093c9b24391f1fe4f5038c', 'shop', 971852620033431365, 1886284757805826818);
INSERT INTO public.dedupe_keys VALUES ('\x4bd93e54817e67ee03a7e74b2f56a8ae', 'shop', -1541173007734213111, 1886284757805827330);


INSERT INTO public.deliveries VALUES (1886284757440921857, 1886284757440921601, 'rows', 'receive:rows', 1886284757440921857, 1886284757440921857, NULL, 1, 0, NULL, NULL, NULL, NULL, 'succeeded', 1798901326607, NULL, NULL, 1, 'application/json', NULL, NULL, NULL);
INSERT INTO public.deliveries VALUES (1886284757440922369, 1886284757440922113, 'rows', 'receive:rows', 1886284757440922369, 1886284757440922369, NULL, 1, 0, NULL, NULL, NULL, NULL, 'succeeded', 1798901326607, NULL, NULL, 1, 'application/json', NULL, NULL, NULL);
INSERT INTO public.deliveries VALUES (1886284757471330305, 1886284757470281729, 'first', 'in', 1886284757471330305, 1886284757471330305, NULL, 1, 0, NULL, NULL, NULL, NULL, 'succeeded', 1798901326634, NULL, NULL, 0, 'application/json', NULL, NULL, '\x7b226e223a226d6170706564227d');
INSERT INTO public.deliveries VALUES (1886284757471330817, 1886284757471330561, 'skips', 'in', 1886284757471330817, 1886284757471330817, NULL, 1, 0, NULL, NULL, NULL, NULL, 'skipped', 1798901326634, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.deliveries VALUES (1886284757471331329, 1886284757471331073, 'broken', 'in', 1886284757471331329, 1886284757471331329, NULL, 1, 0, NULL, NULL, NULL, NULL, 'failed', 1798901326643, '{"kind":"expression","message":"map: error: {\"n\":3}"}', NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.deliveries VALUES (1886284757471331841, 1886284757471331585, 'rejected', 'in', 1886284757471331841, 1886284757471331841, NULL, 1, 0, NULL, NULL, NULL, NULL, 'rejected', 1798901326644, '{"kind":"rejected","message":"the receiver answered 400 Bad Request","status":400}', NULL, 1, 'application/json', NULL, '\x', NULL);
INSERT INTO public.deliveries VALUES (1886284757471332353, 1886284757471332097, 'retried', 'in', 1886284757471332353, 1886284757471332353, NULL, 1, 0, NULL, NULL, NULL, NULL, 'failed', 1798901326644, '{"kind":"refused","message":"the receiver answered 500 Internal Server Error","status":500}', NULL, 1, 'application/json', NULL, '\x', NULL);
INSERT INTO public.deliveries VALUES (1886284757476573185, 1886284757470281729, 'second', 'in', 1886284757476573185, 1886284757476573185, NULL, 1, 0, NULL, 1886284757471330305, 1886284757476573185, 1, 'succeeded', 1798901326647, NULL, NULL, 1, 'application/json', NULL, NULL, NULL);


INSERT INTO public.disabled_nodes VALUES ('retired');


INSERT INTO public.documents VALUES (1886284757440921601, 'row', 'routed', '&id=1&', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'receive:rows', 'crm', 'rows', '1', NULL, '{"contentType":"application/json"}', 8, '\x7b226964223a317d');
INSERT INTO public.documents VALUES (1886284757440922113, 'row', 'routed', '&id=2&', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'receive:rows', 'crm', 'rows', '2', NULL, '{"contentType":"application/json"}', 8, '\x7b226964223a327d');
INSERT INTO public.documents VALUES (1886284757470281729, 'order', 'routed', '&n=1&', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'id-1', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343"}', 7, '\x7b226e223a317d');
INSERT INTO public.documents VALUES (1886284757471330561, 'order', 'routed', '&n=2&', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'id-2', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343"}', 7, '\x7b226e223a327d');
INSERT INTO public.documents VALUES (1886284757471331073, 'order', 'routed', '&n=3&', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'id-3', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343"}', 7, '\x7b226e223a337d');
INSERT INTO public.documents VALUES (1886284757471331585, 'order', 'routed', '&n=4&', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'id-4', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343"}', 7, '\x7b226e223a347d');
INSERT INTO public.documents VALUES (1886284757471332097, 'order', 'routed', '&n=5&', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'id-5', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343"}', 7, '\x7b226e223a357d');
INSERT INTO public.documents VALUES (1886284757804777474, 'order', 'routed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'step-0', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343","headers":{"urgent":true,"count":{"int64":1152921504606846976},"ratio":{"float64":0.5},"raw":{"bytes":"AP8="},"text":"é"}}', 1035, '\x8b08947b22637573746f6d6572223a2263222c2273746570223a302c226e6f7465223a226c6f6e672011051900d70204227d');
INSERT INTO public.documents VALUES (1886284757805826306, 'order', 'routed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'step-1', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343","headers":{"urgent":true,"count":{"int64":1152921504606846976},"ratio":{"float64":0.5},"raw":{"bytes":"AP8="},"text":"é"}}', 1035, '\x8b08947b22637573746f6d6572223a2263222c2273746570223a312c226e6f7465223a226c6f6e672011051900d70204227d');
INSERT INTO public.documents VALUES (1886284757805826818, 'order', 'routed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'step-2', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343","headers":{"count":{"int64":1152921504606846976},"ratio":{"float64":0.5},"raw":{"bytes":"AP8="},"text":"é","urgent":true}}', 1035, '\x8b08947b22637573746f6d6572223a2263222c2273746570223a322c226e6f7465223a226c6f6e672011051900d70204227d');
INSERT INTO public.documents VALUES (1886284757805827330, 'order', 'invalid', NULL, 'not JSON: line 1, column 1: unexpected end of JSON input', NULL, NULL, NULL, NULL, NULL, NULL, 'in', 'shop', 'in-DVEXM343', 'invalid', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343"}', 1, '\x7b');
INSERT INTO public.documents VALUES (1886284757819457794, 'order', 'split', NULL, NULL, NULL, 'acme', NULL, NULL, NULL, NULL, 'batches', NULL, NULL, NULL, NULL, '{}', 30, '\x7b226f7264657273223a5b7b226e223a31307d2c7b226e223a31317d5d7d');
INSERT INTO public.documents VALUES (1886284757819458050, 'order', 'unrouted', '&n=10&', NULL, NULL, 'acme', 1886284757819457794, 1886284757819457794, NULL, NULL, 'batches', NULL, NULL, NULL, NULL, '{"contentType":"application/json","part":1}', 8, '\x7b226e223a31307d');
INSERT INTO public.documents VALUES (1886284757819458306, 'order', 'unrouted', '&n=11&', NULL, NULL, 'acme', 1886284757819457794, 1886284757819457794, NULL, NULL, 'batches', NULL, NULL, NULL, NULL, '{"contentType":"application/json","part":2}', 8, '\x7b226e223a31317d');


INSERT INTO public.inputs VALUES (1886284757476573185, 1886284757470281729, 'application/json', '\x7b226e223a226d6170706564227d');


INSERT INTO public.installation VALUES (14520943023339897, 1, 2, NULL, '\x577449536f4c36734f51356c76344777', 0);


INSERT INTO public.job_items VALUES (3539679395156328450, 1886284757471331329, 0, NULL);


INSERT INTO public.jobs VALUES (3539679395156328450, 'retry', 'subscription=broken', 1, 0, 0, 0, 0);


INSERT INTO public.leases VALUES ('crm', NULL, 2);
INSERT INTO public.leases VALUES ('shop', NULL, 2);


INSERT INTO public.order_heads VALUES (205490173129574477, 1886284757805826050, 3);


INSERT INTO public.parked VALUES (1886284757805827586, 'tooLarge', 'its 5000 bytes are over the limit of 4KiB', NULL, 'in', 'shop', 'in-DVEXM343', 'large', NULL, '{"contentType":"application/json","routingKey":"in-DVEXM343"}', 5000, '\x88270078110119007b12');


INSERT INTO public.partner_keys VALUES (1886284757812117506, 'acme', 'ko72', '\x9424f8bffac24a42f2ff3f0529364f0c07833b989528d010e9b06874a3c87a6e');


INSERT INTO public.resources VALUES ('informationTypes', 'order', '{"name":"order","format":"json","promoted":{"n":".n"},"retention":"438000h"}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('informationTypes', 'row', '{"name":"row","format":"json","promoted":{"id":".id"},"retention":"438000h"}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('dataSources', 'crm', '{"name":"crm","provider":"postgres","dedupeWindow":"438000h","dedupeScope":"endpoint","maxInFlightMessages":10000,"maxInFlightBytes":"16MiB","settings":{"url":"postgres://***@127.0.0.1:23696/bitween_yno3fav3io6os6es65ttrqahg2?sslmode=***"}}', 'bitween.yaml', '\xdfc7c47d6dc9e66cd0fadbdd69c7b8725910b32ac72182721b3b2cf4c1a094c100a983458dab95fb4c4590331f93a40ccce9196e0b997ed7e8f75c08d893d802a3cf5d43fca8d66da99ec56b3b0a333c228d8200588f7741e593ef262c245337b390e4ca6989510dee95219575d5258c80f02637e924426576218d1d3563d40f21c7dde3ee264fc7d6695ceab4f927256ff6afed381ac265b5db0267ddd4ea1bc879ad28a86bf886f452772936a949596b6e4196b91a9e1d4a2dfb53293051e86bd1400304bb00ce2b5a6f5e583ade462d7ad50491b2f2da2897fe37f6a68d567ac9a2f630dd86447761e0fa82ad6fed0780230714a4ae1c7a44efb8a82c9b805c06452988055614a78552a32716e3c6adb4f5930eb54e678eb04e');
INSERT INTO public.resources VALUES ('dataSources', 'shop', '{"name":"shop","provider":"rabbitmq","dedupeWindow":"438000h","dedupeScope":"dataSource","maxInFlightMessages":10000,"maxInFlightBytes":"16MiB","settings":{"url":"amqp://***@127.0.0.1:25578/"}}', 'bitween.yaml', '\x50f6a45b12061a7b58f69aa5731801320791f26775560b19d177fe61ad2d50d605304eed7d02975ffa82cb24f0bfa2d6fa5132b3083aa5c839dbe5d29ed25ce7feb476fc5b58102ccd0e5d7c945328367e6356bb26bdd0089af597437a92712873efc8643adba38e1066e5ee0be0b88dd65e6afefb4f1b365f1d29b494bad77c51737db00c92f0347fb721b1ad502774dc97ff70e18fef346710061384806f022b4bc3b32448aefc98708f8141de6fbe1641f5b00530a534c95f5e3ca9ebce72be9bb1040fc37176b38ce14529a8a0e368691d204cd592be0b938a6c371ac041979cf8c4d2');
INSERT INTO public.resources VALUES ('partners', 'acme', '{"name":"acme","properties":{"account":"4711"}}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('retryPolicies', 'patient', '{"name":"patient","rules":[{"attempts":3,"delay":"438000h","jitter":0}]}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('busGateways', 'in', '{"name":"in","informationType":"order","dataSource":"shop","endpoint":"in-DVEXM343"}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('apiGateways', 'batches', '{"name":"batches","informationType":"order","partners":["acme"],"split":".orders[]","rateLimit":"10000/s","timeout":"30s"}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'broken', '{"name":"broken","informationType":"order","filter":".n == 3","map":"error"}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'first', '{"name":"first","informationType":"order","filter":".n == 1","map":"{n: \"mapped\"}","next":"second"}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'ordered', '{"name":"ordered","informationType":"order","filter":".customer != null","orderBy":".customer","paused":true,"delivery":{"adapter":"bitween.bus.rabbitmq","dataSource":"shop","settings":{"routingKey":"out-3GGC6IU6"}}}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'rejected', '{"name":"rejected","informationType":"order","filter":".n == 4","delivery":{"adapter":"bitween.http","settings":{"url":"http://127.0.0.1:44293"}}}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'retried', '{"name":"retried","informationType":"order","filter":".n == 5","retryPolicy":"patient","delivery":{"adapter":"bitween.http","settings":{"url":"http://127.0.0.1:44293"}}}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'rows', '{"name":"rows","informationType":"row","receive":{"dataSource":"crm","query":"SELECT id FROM customers","cursor":"id","every":"50ms","lateness":"10ms"}}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'second', '{"name":"second","informationType":"order"}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'skips', '{"name":"skips","informationType":"order","filter":".n == 2","map":"empty"}', 'bitween.yaml', NULL);
INSERT INTO public.resources VALUES ('subscriptions', 'vault', '{"name":"vault","informationType":"order","delivery":{"adapter":"bitween.http","settings":{"bearerToken":"***","url":"https://erp.example/"}}}', 'bitween.yaml', '\x6fae78116e583dacac2c993aac8ba5fe6fbad941ef97fe74938bb1d86c587d575894fba6ae88ba3a6b13df02a6023fce9cb793232605f042c08d7f735d2eaf755352ff3923af842c6d1f63e6d85c1355652761b6404dd67b4ced0eaa2bce3c47a8b8514c7ee715922bdbf9de1873011574ef5b421bc70cd7bfcfe62dc7bf5eb0f95d553513dd71ef2ce272630d6c9ab708f47aca27cf7cf5a18e590b855f2e8ed01b4909659fa5baccb3e587d3');


INSERT INTO public.schema_versions VALUES (1);


INSERT INTO public.search_blocks VALUES (1886284759812800514, 1886284757440921601, 1886284757819458306, 0, '\x0000000800000000000000020000000000000000400000000002000010000002000004000000000000201000000000000000000000000000000000000000000000000000000000010000000000210090000100000000000042000020000010200011000842000002000000000000000000000000000000010080004000000000000000000000010004000000000402000000000000000000000800000004000000000000200000000000000000008000000000000000000002400000000000000000000000000100001000000000000000000000010001000000000000000001000000000001000000000004000040000000000008000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000401000000002000000000000000040000000000000000000008000000000000000000006000000008000000400020000000000000000000000000010100044000004000030000000000000000000004000000000002020000020000010000180000000000000000000800000000400000200001800200000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000008000000001000000000000000200000000000000800002000000000000000000000000020000000000000000000000080000000002000000400004000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000102000000000080000000000000000000000000000000000000044008000000000000000000000020000000000000000000000040020080000000000000200000000000000801000000200000000480002400000c400000000600080000000000000000000000002000000000000000000004000400200001000000001000000000000000010000000010040000100004000000000000000000000000000080000000000000000000004400000001000000000000002000000000000000004000401000000000108000000000000000000000000000000000000001000000000000800000200000000000000000000000000100000000000800000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000080010000000000000000000000000000400000000204000000000200000000000000000000000000000000000800000000040020000100000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000100868000800000000000000000080000020000000000000400000000000000081000c000000000000200000c0080004080000000000000000000000000400100000000000000000000000000000000000000100000004128002000010000000000000004800000000000000041000000002080080221000800000000800000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000010000000011010000000000000000000800000000008000000000000000000000000200000000000000000000010800000000010000000000000000000002000000000000000000000000000000000000000000000080000000004000000000000080000000400000400000000000000000001800300022080000000100000041200000000080000000002004000000000020000010000000000000000000000400000005000080000800400000400000400000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000100000000000000000000000882100000000000000000100000000000000000010000000000200000000000200004000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000020004000008000000000800002020000000000000000000000800000000000000000000000000040000000a0000000000000000000000000000002010001000000000001000000080000000000000000000000000000000202004000000004000000000000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000008000000040000000000000000000200000000000180000000000020400000000000000048000080000000000000080000000040000000000000000000000090000400000000000002000000000000000000000000000040000000000000000000000000420200000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000008000000100003000000000000008020000600040800000000000000002800040004c140100000000004080000010000000081040000a00000000200100000000000000200000000000000020000040001000000000000000000000000000000000000100000000000000400000000000000000000008208000000100000000000000000000000000000000000000000000000000000008001000001000000000000000080000000000000002000204040000010000000000010000000000010400000000000200004000080020000000000000010040000001004000000020090000000802840000000000000000001000000004010000000000000000040002000000000000004000000000000020000000000000000000000800000000000000000000000002000000000000000000008000080010000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000100000000000008000080000000100000000000000000000400000000000004000000000000000000000000000000000000001000000010000000400008000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000040000000000000041000000010000000000000000000000000000000000000000000800000000000000000000002040000022000000000000000000000080000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000020000002000002000000080000800000000000000000000000000000000000000080010000000000000040000000000000000000000008000100000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000020000800000408000400400000000000002000000000000000000000004000200000008100003000000000000100000000d000020000000000020000012000008000001000000000000000000000020002000000000000000000000000000000080000000000008000000004000000000000000000000000001000010000000000400000000000000000000000000000000000000000000002000000000000104000400000202000000000000020008000400000000000000000000000002020000000000100000000000000000000000000000008000000000000000000000000000800000000000000000004000000000000000a0000000000000001');


INSERT INTO public.sessions VALUES ('\xf1862f171e86526e7c9be7a5170a28cfedfebd745f659d2f393eea757ae74d6f', 'operator', 3375787727361);


INSERT INTO public.setup_links VALUES ('\x82bb6e61453493c5575f1ea908b4d75fec1a0ab23e0dd95326216dd2ba3797bb', NULL, 3375704926584);
INSERT INTO public.setup_links VALUES ('\x7259a6e3939a97ad113eaabaa7bd86397908f681c1f7023a466b2b2698630aa7', NULL, 3375704926860);
INSERT INTO public.setup_links VALUES ('\x3d141e614d59f6740fc93d4f32c36ac60cdc95e64d051d302fc3e42318f43c49', 'root', 3375704927406);


INSERT INTO public.tokens VALUES (1886284757822603266, 'ci', 'viewer', 'token:admin', 3375787726964, '\x2c73707b2c470c83b71f2b4bacb49f18e5a5bfd796ce16afea986143ffbe986c');


INSERT INTO public.traffic VALUES (5000, 1798901325000, 2, '{"accepted":6,"duplicates":0,"parked":1,"invalid":1,"delivered":0,"failed":0,"latencies":{"buckets":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"sum":0},"pending":4}', '{"gateways":{"batches":{"accepted":2,"duplicates":0,"parked":0,"invalid":0,"delivered":0,"failed":0},"in":{"accepted":4,"duplicates":0,"parked":1,"invalid":1,"delivered":0,"failed":0}}}');
INSERT INTO public.traffic VALUES (300000, 1798901100000, 2, '{"accepted":6,"duplicates":0,"parked":1,"invalid":1,"delivered":0,"failed":0,"latencies":{"buckets":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"sum":0},"pending":4}', '{}');


INSERT INTO public.work VALUES (1886284757487058945, 1886284757471332097, 'retried', 'in', 1886284757471332353, 1886284757471332353, 1886284757471332353, 2, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 3375701326644, NULL);
INSERT INTO public.work VALUES (1886284757805826050, 1886284757804777474, 'ordered', 'in', 1886284757805826050, 1886284757805826050, NULL, 1, 0, NULL, NULL, NULL, NULL, 205490173129574477, NULL, NULL, 1798901326948, NULL);
INSERT INTO public.work VALUES (1886284757805826562, 1886284757805826306, 'ordered', 'in', 1886284757805826562, 1886284757805826562, NULL, 1, 0, NULL, NULL, NULL, NULL, 205490173129574477, 2, NULL, 1798901326948, NULL);
INSERT INTO public.work VALUES (1886284757805827074, 1886284757805826818, 'ordered', 'in', 1886284757805827074, 1886284757805827074, NULL, 1, 0, NULL, NULL, NULL, NULL, 205490173129574477, 3, NULL, 1798901326948, NULL);


ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_subject_key UNIQUE (subject);


ALTER TABLE ONLY public.attention
    ADD CONSTRAINT attention_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.bookmarks
    ADD CONSTRAINT bookmarks_pkey PRIMARY KEY (subscription, data_source);


ALTER TABLE ONLY public.dedupe_keys
    ADD CONSTRAINT dedupe_keys_pkey PRIMARY KEY (hash);


ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.disabled_nodes
    ADD CONSTRAINT disabled_nodes_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.errands
    ADD CONSTRAINT errands_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.job_items
    ADD CONSTRAINT job_items_pkey PRIMARY KEY (job, exchange);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (data_source);


ALTER TABLE ONLY public.order_heads
    ADD CONSTRAINT order_heads_pkey PRIMARY KEY (order_key);


ALTER TABLE ONLY public.parked
    ADD CONSTRAINT parked_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.partner_keys
    ADD CONSTRAINT partner_keys_hash_key UNIQUE (hash);


ALTER TABLE ONLY public.partner_keys
    ADD CONSTRAINT partner_keys_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (section, name);


ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (version);


ALTER TABLE ONLY public.search_blocks
    ADD CONSTRAINT search_blocks_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);


ALTER TABLE ONLY public.setup_links
    ADD CONSTRAINT setup_links_pkey PRIMARY KEY (hash);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.traffic
    ADD CONSTRAINT traffic_pkey PRIMARY KEY (step, start, run);


ALTER TABLE ONLY public.work
    ADD CONSTRAINT work_pkey PRIMARY KEY (id);


CREATE INDEX attention_of_document ON public.attention USING btree (document);


CREATE INDEX attention_unalerted ON public.attention USING btree (id) WHERE (alerted = 0);


CREATE INDEX deliveries_of_document ON public.deliveries USING btree (document);


CREATE INDEX documents_of_journey ON public.documents USING btree (journey) WHERE (journey IS NOT NULL);


CREATE UNIQUE INDEX documents_routed_again_once ON public.documents USING btree (retry_of) WHERE (retry_of IS NOT NULL);


CREATE INDEX inputs_of_document ON public.inputs USING btree (document);


CREATE INDEX search_blocks_unindexed ON public.search_blocks USING btree (id) WHERE (bloom IS NULL);


CREATE INDEX work_in_order ON public.work USING btree (order_key, sequence) WHERE (sequence IS NOT NULL);


CREATE INDEX work_of_document ON public.work USING btree (document);


CREATE UNIQUE INDEX work_one_retry_per_chain ON public.work USING btree (chain) WHERE (attempt > 1);


CREATE INDEX work_paused ON public.work USING btree (gateway) WHERE (due_at IS NULL);


CREATE INDEX work_waiting ON public.work USING btree (subscription, due_at, id) WHERE ((owner IS NULL) AND (sequence IS NULL));


