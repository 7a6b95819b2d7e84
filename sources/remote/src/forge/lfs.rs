//! Git LFS objects.

use std::collections::BTreeMap;

use repo_reader_source::Fault;
use serde::Deserialize;

use super::api::Api;
use super::content::{Content, Expected};
use crate::Address;
use crate::net::{MaxAge, Purpose, Request, Response};
use crate::object_id::ObjectId;

/// A pointer is never longer, so a body that is one gets held and can be told from the object.
const POINTER_BYTES: usize = 1024;

/// The core then answers with what the pointer says.
pub fn absent() -> Fault {
    Fault::unsupported("The forge does not have this Git LFS object.")
}

/// The object that the file at `path`, whose blob id is `pointer`, points to.
pub async fn fetch(
    api: &Api,
    commit: ObjectId,
    path: &str,
    pointer: ObjectId,
    expected: Expected,
) -> Result<Content, Fault> {
    let request = match api.routes.lfs_object(commit, path) {
        Some(request) => request,
        None => ask_lfs_server(api, expected).await?,
    };
    let receive = async |mut response: Response| {
        if response.status != 200 {
            response.discard().await;
            return Ok(None);
        }
        // Where the object is missing, Gitea sends the pointer again.
        let start = response.peek(POINTER_BYTES).await.map_err(|cause| api.client.broken(cause))?;
        if pointer.is_blob_of(start) {
            return Ok(None);
        }
        Content::receive(api, &request, response, expected, POINTER_BYTES).await.map(Some)
    };
    api.client.fetch(&request, receive).await?.ok_or_else(absent)
}

#[derive(Deserialize)]
struct Batch {
    objects: Vec<Object>,
}

#[derive(Deserialize)]
struct Object {
    #[serde(default)]
    actions: BTreeMap<String, Action>,
}

#[derive(Deserialize)]
struct Action {
    href: String,
    #[serde(default)]
    header: BTreeMap<String, String>,
}

/// The batch API says where an object is, and with which headers to ask for it.
async fn ask_lfs_server(api: &Api, expected: Expected) -> Result<Request, Fault> {
    let client = &api.client;
    let mut request = api.routes.lfs_batch(expected.id, expected.size.unwrap_or_default());
    request.credentials = Some(client.git_credentials());
    let objects = client.json::<Batch>(&request).await?.into_iter().flat_map(|batch| batch.objects);
    let action = objects.filter_map(|mut object| object.actions.remove("download")).next().ok_or_else(absent)?;

    let address = Address::parse(&action.href).ok_or_else(absent)?;
    client.check_download(&address, Purpose::Download)?;
    let mut download = Request::get(address, "*/*", MaxAge::Forever).for_purpose(Purpose::Download);
    let is_safe = download.address.origin.keeps_secrets();
    download.credentials = Some(action.header.into_iter().filter(|_| is_safe).collect());
    Ok(download)
}
