import { randomUUID } from "node:crypto";
import { connect } from "amqplib";
import { serve } from "./hub";

export type Broker = Awaited<ReturnType<typeof openBroker>>;

/** Makes queues of its own in a real RabbitMQ. The broker need not have the management plugin: a stand-in lists them. */
export async function openBroker<Name extends string>(...names: Name[]) {
  const url = process.env.BITWEEN_TEST_AMQP_URL;
  if (!url) throw new Error("BITWEEN_TEST_AMQP_URL is not set: run this through go run ./test/servers/with");
  const connection = await connect(url);
  const channel = await connection.createConfirmChannel();
  const suffix = randomUUID().slice(0, 4);
  const queues = Object.fromEntries(names.map((name) => [name, `${name}.${suffix}`])) as Record<Name, string>;
  const all = Object.values<string>(queues);
  for (const queue of all) await channel.assertQueue(queue);
  const depth = async (queue: string) => (await channel.checkQueue(queue)).messageCount;
  const management = await serve(async (_, response) => {
    const items = await Promise.all(all.map(async (name) => ({ name, messages_ready: await depth(name) })));
    response.end(JSON.stringify({ page_count: 1, items }));
  });
  return {
    url,
    managementUrl: management.url,
    queues,
    depth,
    async publish(queue: string, body: string, messageId: string = randomUUID()) {
      channel.sendToQueue(queue, Buffer.from(body), {
        messageId,
        contentType: "application/json",
        headers: { channel: "web" },
      });
      await channel.waitForConfirms();
    },
    take: async (queue: string) => ((await channel.get(queue, { noAck: true })) || undefined)?.content.toString(),
    async stop() {
      management.stop();
      for (const queue of all) await channel.deleteQueue(queue);
      await connection.close();
    },
  };
}
