import type { KindPath } from "../api/resources";
import { useOverview } from "../state/overview";
import { pageOf, pageOfGateway } from "./kinds";

export const linkTo = (kind: KindPath, name: unknown) =>
  typeof name === "string" && name && <a href={pageOf(kind, name)}>{name}</a>;

/** An exchange names its gateway, but not the kind. */
export function GatewayLink({ name }: { name: string }) {
  const gateway = useOverview().data?.gateways.find((one) => one.name === name);
  return <>{gateway ? <a href={pageOfGateway(gateway)}>{name}</a> : name}</>;
}
