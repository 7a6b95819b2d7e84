//! `repo-reader-plugin.wasm` under wasmtime, with nothing but WASI linked.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use repo_reader::engine;
use serde_json::{Value, json};
use wasmtime::component::{InstancePre, Linker, ResourceTable, Type, Val};
use wasmtime::{Store, StoreLimits, StoreLimitsBuilder};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

/// As in the policy file that ships with the plugin.
const MEMORY_LIMIT: usize = 64 << 20;

static PLUGIN: LazyLock<InstancePre<State>> = LazyLock::new(|| {
    let component = crate::precompiled("plugin");
    let mut linker = Linker::new(engine());
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker).unwrap();
    wasmtime_wasi_http::p2::add_only_http_to_linker_sync(&mut linker).unwrap();
    linker.instantiate_pre(&component).unwrap()
});

/// What a runtime's policy grants.
#[derive(Default)]
pub struct Plugin {
    pub directories: Vec<PathBuf>,
    pub variables: Vec<(String, String)>,
}

impl Plugin {
    /// Calls a tool with a request in its `request` parameter. A string stands for its own text.
    pub fn call(&self, tool: &str, request: &Value) -> Result<String> {
        let text = request.as_str().map_or_else(|| request.to_string(), str::to_owned);
        self.invoke(tool, &json!({ "request": text }), &|directory| directory.display().to_string())
    }

    /// Calls a function in a new instance, which sees each directory under its `guest_path`. A parameter
    /// that is left out is null, or an empty list.
    pub fn invoke(&self, tool: &str, arguments: &Value, guest_path: &dyn Fn(&Path) -> String) -> Result<String> {
        let mut wasi = WasiCtx::builder();
        wasi.envs(&self.variables).allow_blocking_current_thread(true);
        for directory in &self.directories {
            wasi.preopened_dir(directory, guest_path(directory), FsPerms::ReadOnly)?;
        }
        let limits = StoreLimitsBuilder::new().memory_size(MEMORY_LIMIT).build();
        let state = State {
            wasi: wasi.build(),
            http: WasiHttpCtx::new(),
            network: NoNetwork,
            table: ResourceTable::new(),
            limits,
        };
        let mut store = Store::new(engine(), state);
        store.limiter(|state| &mut state.limits);
        store.set_epoch_deadline(u64::MAX / 2);

        let instance = PLUGIN.instantiate(&mut store)?;
        let function = instance.get_func(&mut store, tool.replace('_', "-")).context("no such function")?;
        let parameters =
            typed_fields(function.ty(&store).params(), arguments).context("the arguments do not fit the function")?;
        let mut results = [Val::Bool(false)];
        function.call(&mut store, &parameters.into_iter().map(|(_, value)| value).collect::<Vec<_>>(), &mut results)?;
        match results {
            [Val::String(text)] => Ok(text),
            other => bail!("the result is {other:?}"),
        }
    }
}

fn typed_fields<'a>(fields: impl Iterator<Item = (&'a str, Type)>, object: &Value) -> Option<Vec<(String, Val)>> {
    let mut given: serde_json::Map<_, _> =
        object.as_object()?.iter().map(|(name, value)| (name.replace('_', "-"), value.clone())).collect();
    let field =
        |(name, kind): (&str, Type)| Some((name.to_owned(), typed(&kind, &given.remove(name).unwrap_or_default())?));
    let fields = fields.map(field).collect::<Option<_>>()?;
    given.is_empty().then_some(fields)
}

fn typed(kind: &Type, value: &Value) -> Option<Val> {
    Some(match kind {
        Type::Option(_) if value.is_null() => Val::Option(None),
        Type::Option(option) => Val::Option(Some(Box::new(typed(&option.ty(), value)?))),
        Type::List(_) if value.is_null() => Val::List(Vec::new()),
        Type::S64 => Val::S64(value.as_i64()?),
        Type::U64 => Val::U64(value.as_u64()?),
        Type::String => Val::String(value.as_str()?.to_owned()),
        Type::List(list) => {
            Val::List(value.as_array()?.iter().map(|item| typed(&list.ty(), item)).collect::<Option<_>>()?)
        }
        Type::Record(record) => Val::Record(typed_fields(record.fields().map(|field| (field.name, field.ty)), value)?),
        _ => return None,
    })
}

struct State {
    wasi: WasiCtx,
    http: WasiHttpCtx,
    network: NoNetwork,
    table: ResourceTable,
    limits: StoreLimits,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.network, table: &mut self.table, ctx: &mut self.http }
    }
}

struct NoNetwork;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for NoNetwork {
    fn send_request(
        &mut self,
        _request: http::Request<WasiBody>,
        _options: Option<RequestOptions>,
        _done: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        Box::new(async { Err(Error::HttpRequestDenied) })
    }
}
