// Material UI: dialogs, menus and lists in portals, with ripples and transitions.
import {
  Alert,
  AppBar,
  Autocomplete,
  Button,
  Dialog,
  DialogActions,
  DialogContent,
  DialogTitle,
  FormControlLabel,
  IconButton,
  Menu,
  MenuItem,
  Snackbar,
  Stack,
  Switch,
  Tab,
  Table,
  TableBody,
  TableCell,
  TableRow,
  Tabs,
  TextField,
  Toolbar,
  Tooltip,
} from "@mui/material";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { api } from "./api.js";

function Invite({ open, onClose, onInvited }) {
  const [member, setMember] = useState({ name: "", email: "", role: "Viewer", office: null });
  const [problem, setProblem] = useState("");
  const [busy, setBusy] = useState(false);
  const bind = (key) => ({
    value: member[key],
    onChange: (event) => setMember({ ...member, [key]: event.target.value }),
  });
  const invite = () => {
    setBusy(true);
    api("POST", "members", member)
      .then(onInvited, (error) => setProblem(error.message))
      .finally(() => setBusy(false));
  };
  return (
    <Dialog open={open} onClose={onClose} fullWidth>
      <DialogTitle>Invite a colleague</DialogTitle>
      <DialogContent>
        <Stack spacing={2} sx={{ pt: 1 }}>
          {problem && <Alert severity="error">{problem}</Alert>}
          <TextField label="Name" {...bind("name")} />
          <TextField label="Email" {...bind("email")} />
          <TextField label="Role" select {...bind("role")}>
            {["Viewer", "Auditor", "Owner"].map((role) => (
              <MenuItem key={role} value={role}>
                {role}
              </MenuItem>
            ))}
          </TextField>
          <Autocomplete
            options={["Lagos", "Lima", "Lisbon", "Osaka"]}
            value={member.office}
            onChange={(_, office) => setMember({ ...member, office })}
            renderInput={(props) => <TextField {...props} label="Office" />}
          />
        </Stack>
      </DialogContent>
      <DialogActions>
        <Button onClick={onClose}>Cancel</Button>
        <Button onClick={invite} loading={busy} disabled={!member.email}>
          Send invitation
        </Button>
      </DialogActions>
    </Dialog>
  );
}

function Members({ say }) {
  const [members, setMembers] = useState([]);
  const [inviting, setInviting] = useState(false);
  const [menu, setMenu] = useState(null);
  useEffect(() => {
    api("GET", "members").then(setMembers);
  }, []);
  const invited = (member) => {
    setMembers([member, ...members]);
    setInviting(false);
    say("Invitation sent");
  };
  const suspend = async () => {
    await api("DELETE", `members/${menu.member.id}`);
    setMembers(members.filter((member) => member !== menu.member));
    setMenu(null);
    say("Member suspended");
  };
  return (
    <>
      <Tooltip title="They get a link by mail" describeChild>
        <Button variant="contained" onClick={() => setInviting(true)}>
          Add member
        </Button>
      </Tooltip>
      <Table size="small">
        <TableBody>
          {members.map((member) => (
            <TableRow key={member.id}>
              {["name", "email", "role"].map((key) => (
                <TableCell key={key}>{member[key]}</TableCell>
              ))}
              <TableCell>
                <IconButton
                  aria-label={`Actions for ${member.name}`}
                  onClick={(event) => setMenu({ member, at: event.currentTarget })}
                >
                  ⋮
                </IconButton>
              </TableCell>
            </TableRow>
          ))}
        </TableBody>
      </Table>
      <Menu open={!!menu} anchorEl={menu?.at} onClose={() => setMenu(null)}>
        <MenuItem onClick={suspend}>Suspend</MenuItem>
      </Menu>
      <Invite open={inviting} onClose={() => setInviting(false)} onInvited={invited} />
    </>
  );
}

function Settings({ say }) {
  const [digest, setDigest] = useState(false);
  const change = (_, on) => {
    setDigest(on);
    api("POST", "settings", { digest: on }).then(
      () => say("Settings stored"),
      () => setDigest(!on),
    );
  };
  return <FormControlLabel label="Weekly digest" control={<Switch checked={digest} onChange={change} />} />;
}

function App() {
  const [tab, setTab] = useState(0);
  const [notice, say] = useState("");
  return (
    <>
      <AppBar position="sticky">
        <Toolbar>Team</Toolbar>
      </AppBar>
      <Tabs value={tab} onChange={(_, index) => setTab(index)}>
        <Tab label="Members" />
        <Tab label="Settings" />
      </Tabs>
      {tab === 0 ? <Members say={say} /> : <Settings say={say} />}
      <Snackbar open={!!notice} message={notice} autoHideDuration={4000} onClose={() => say("")} />
    </>
  );
}

createRoot(document.getElementById("app")).render(<App />);
