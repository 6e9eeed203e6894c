import type { JSX } from "preact";
import type { Settings } from "../project/format";
import { describeProject, files, settings } from "../project/workspace";
import { DialogForm, VERBATIM } from "./dialogs";

interface Props {
  name: keyof Settings;
  label: string;
}

const chosen = (name: keyof Settings): string => String(settings.value[name] ?? "");

function Text({ name, label, hint, pattern }: Props & { hint: string; pattern?: string }): JSX.Element {
  return (
    <label class="field">
      {label}
      <input name={name} defaultValue={chosen(name)} placeholder={hint} pattern={pattern} {...VERBATIM} />
    </label>
  );
}

function Choice({ name, label, usual, others }: Props & { usual: string; others: string[] }): JSX.Element {
  return (
    <label class="field">
      {label}
      <select name={name}>
        <option value="">{usual}</option>
        {others.map((value) => (
          <option key={value} value={value} selected={value === chosen(name)}>
            {value}
          </option>
        ))}
      </select>
    </label>
  );
}

function Switch({ name, label }: Props): JSX.Element {
  return (
    <label class="switch">
      <input type="checkbox" name={name} defaultChecked={settings.value[name] === true} /> {label}
    </label>
  );
}

const SWITCHES: string[] = ["delaySlots", "sanitize", "selfModifying"];

function apply(fields: FormData): undefined {
  const given = [...fields].filter(([, value]) => value);
  describeProject({
    settings: Object.fromEntries(given.map(([name, value]) => [name, SWITCHES.includes(name) || value])),
  });
}

export function SettingsForm(): JSX.Element {
  const names = [...files.value.keys()];
  const hasRareSetting = Object.keys(settings.value).some(
    (key) => !["dialect", "seed", "args", "delaySlots", "sanitize"].includes(key),
  );
  return (
    <DialogForm action="Apply" onSubmit={apply}>
      <Choice name="dialect" label="Dialect" usual="Tell from the source" others={["mars", "spim", "mipsy"]} />
      <Text name="seed" label="Seed" hint="A new one for each run" pattern="\s*-?\d{1,20}\s*" />
      <Text name="args" label="Arguments" hint={'one "two words"'} />
      <Switch name="delaySlots" label="Delay slots" />
      <Switch name="sanitize" label="Check for unset values and broken calling conventions" />
      <details open={hasRareSetting}>
        <summary>More</summary>
        <Text name="display" label="Display" hint="32x32@gp, or as the comments say" />
        <Text name="speed" label="Speed" hint="Instructions a second, or mars" />
        <Choice name="input" label="Input" usual="The console" others={names} />
        <Text name="files" label="Files, in order" hint="This one, and those that it needs" />
        <Text name="entry" label="Entry" hint="The label to start at" pattern="[\w.$]+" />
        <Choice name="exceptionFile" label="Exception file" usual="The dialect's own" others={names} />
        <Choice
          name="memory"
          label="Memory"
          usual="default"
          others={["compact-data", "compact-text", "compact-large-text"]}
        />
        <Switch name="selfModifying" label="Self-modifying code" />
      </details>
    </DialogForm>
  );
}
