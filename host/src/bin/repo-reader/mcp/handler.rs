//! The tools, as rmcp serves them.

use std::sync::Arc;

use anyhow::Result;
use repo_reader::Credentials;
use repo_reader_protocol::Catalog;
use repo_reader_protocol::mcp::{Frame, RpcError, SERVER_INFO_KEY, TOOL_LIST_TTL_MS};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ClientJsonRpcMessage, ContentBlock,
    Extensions, InitializeRequest, ListToolsResult, MetaObject, PaginatedRequestParams, ServerCapabilities,
    ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::calls::Calls;

/// What an HTTP exchange attaches to a `tools/call`. The arguments go round rmcp, which would parse
/// them, so that the core gets the caller's own bytes.
#[derive(Clone)]
pub struct CallInput {
    pub arguments: Vec<u8>,
    pub credentials: Credentials,
}

#[derive(Clone)]
pub struct Handler(Arc<Shared>);

struct Shared {
    calls: Arc<Calls>,
    catalog: Catalog,
    tools: Vec<Tool>,
    config: ServerConfig,
}

impl Handler {
    pub fn new(calls: Arc<Calls>, catalog: Catalog) -> Result<Self> {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(serde_json::from_value(catalog.server_info())?)
            .with_instructions(catalog.instructions());
        Ok(Self(Arc::new(Shared { calls, tools: serde_json::from_value(catalog.mcp_tools())?, catalog, config })))
    }

    /// Without a handshake, each result names the server.
    fn result_meta(&self, context: &RequestContext<RoleServer>) -> Option<MetaObject> {
        context.protocol_version().filter(|version| !version.has_initialize())?;
        Some(MetaObject([(SERVER_INFO_KEY.to_owned(), self.0.catalog.server_info())].into_iter().collect()))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        self.0.config.clone()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let list = ListToolsResult::with_all_items(self.0.tools.clone());
        let list = list.with_ttl_ms(TOOL_LIST_TTL_MS).with_cache_scope(CacheScope::Private);
        Ok(ListToolsResult { meta: self.result_meta(&context), ..list })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Shared { calls, catalog, .. } = &*self.0;
        catalog.check_tool(&request.name).map_err(|message| ErrorData::invalid_params(message, None))?;
        let input = take_input(&mut context.extensions);
        let input = input.ok_or_else(|| ErrorData::internal_error("The arguments were lost.", None))?;
        let call = calls.run(request.name.into_owned(), input.arguments, input.credentials);
        let answer = context.ct.run_until_cancelled(call).await;
        let shaped = catalog.tool_result(answer.ok_or_else(|| ErrorData::internal_error("Cancelled.", None))?);

        let mut result = CallToolResult::success(vec![ContentBlock::text(shaped.text)]);
        result.is_error = Some(shaped.is_error);
        result.structured_content = shaped.structured_content;
        Ok(result.with_meta(self.result_meta(&context)).into())
    }
}

fn take_input(extensions: &mut Extensions) -> Option<CallInput> {
    extensions.get_mut::<http::request::Parts>()?.extensions.remove()
}

/// rmcp takes an `initialize` with bad params for some other method, so that is checked here.
pub fn parse_request(frame: &Frame) -> Result<ClientJsonRpcMessage, RpcError> {
    let wrong = |error| RpcError::invalid_params(&format!("The params are wrong: {error}."));
    if frame.method == "initialize" {
        serde_json::from_str::<InitializeRequest>(frame.text()).map_err(wrong)?;
    }
    serde_json::from_str(frame.text()).map_err(wrong)
}
