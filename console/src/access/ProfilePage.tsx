import { useContext, useState } from "preact/hooks";
import { api } from "../api/client";
import { CurrentAccount } from "../state/session";
import { applyTheme, storedTheme, themes } from "../state/theme";
import { DialogButton } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { capital } from "../ui/format";
import { Input, Select } from "../ui/inputs";
import { Card, Page } from "../ui/layout";
import { toast } from "../ui/toast";

export function ProfilePage() {
  const { name, role } = useContext(CurrentAccount);
  return (
    <Page title={name} about={capital(role)}>
      <Card title="Appearance" about="Kept in this browser.">
        <div class="filters">
          <Select
            label="Theme"
            value={storedTheme()}
            options={themes.map((theme) => [theme, capital(theme)])}
            onChange={applyTheme}
          />
        </div>
      </Card>
      <Card
        title="Password"
        about="With single sign-on, change it at your provider."
        actions={
          <DialogButton label="Change password" needs="viewer">
            {(close) => <PasswordDialog onClose={close} />}
          </DialogButton>
        }
      />
    </Page>
  );
}

function PasswordDialog({ onClose }: { onClose: () => void }) {
  const [current, setCurrent] = useState("");
  const [password, setPassword] = useState("");
  const run = () =>
    api.post("/me/password", { body: { current, password } }).then(() => toast("Your password is changed."));
  return (
    <Dialog title="Change password" onClose={onClose} submit={{ label: "Change", run }}>
      <Input
        required
        label="Current password"
        type="password"
        autocomplete="current-password"
        value={current}
        onChange={setCurrent}
      />
      <Input
        required
        label="New password"
        type="password"
        autocomplete="new-password"
        value={password}
        onChange={setPassword}
      />
    </Dialog>
  );
}
