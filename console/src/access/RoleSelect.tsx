import type { Role } from "../api/types";
import { roles } from "../state/session";
import { Select } from "../ui/inputs";

const described: Record<Role, string> = {
  viewer: "Viewer: reads",
  operator: "Operator: also retries and pauses",
  administrator: "Administrator: also configures",
};

export const RoleSelect = ({ role, onChange }: { role: Role; onChange: (role: Role) => void }) => (
  <Select
    label="Role"
    value={role}
    options={roles.map((one) => [one, described[one]])}
    onChange={(chosen) => onChange(chosen as Role)}
  />
);
