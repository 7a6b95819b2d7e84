// Hands a reader's options to the table of settings, which knows their names, defaults and syntax.

/** @import { Configuration, SettingsTable } from "#components" */
/** @import { Env, Settings } from "./api.js" */

/** @param {string} name @param {unknown} value */
function asText(name, value) {
  if (["string", "number", "boolean"].includes(typeof value)) return String(value);
  // To pass over a value of the wrong type could lift a guard or a rule.
  if (value !== null && value !== undefined) throw new TypeError(`${name} must be a string, a number or a boolean.`);
  return "";
}

/** @param {SettingsTable} table @param {Env} env @param {Settings} settings @returns {Configuration} */
export function configure(table, env, settings) {
  const [variableNames, optionNames] = [table.variableNames(), table.optionNames()];
  const variables = Object.entries(env).filter(([name]) => variableNames.includes(name));
  /** @type {Parameters<SettingsTable["configure"]>} */
  const given = [
    variables.map(([name, value]) => [name, asText(name, value)]),
    Object.entries(settings).map(([key, value]) => {
      const name = key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
      if (!optionNames.includes(name)) throw new TypeError(`There is no setting ${key}.`);
      return [name, [value].flat().map((each) => asText(key, each))];
    }),
  ];
  try {
    return table.configure(...given);
  } catch (error) {
    throw new RangeError(/** @type {Error} */ (error).message, { cause: error });
  }
}
