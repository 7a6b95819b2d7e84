// What a new instance is made to do.

/** @import { Answer, Credentials, Instance, Root, Setting, Variables } from "#components" */

/**
 * It is plain data, so that it can go to another thread.
 * @typedef {object} Job
 * @property {[Variables, Credentials, Root[]]} setup
 * @property {[string, Uint8Array, Setting[]]} [call] Without one, only the settings are checked.
 */

/** @param {Instance} instance @param {Job} job @returns {Promise<Answer | undefined>} */
export async function perform({ tools, setup }, job) {
  setup?.beginCall(...job.setup);
  return job.call && tools.call(...job.call);
}
