//! The tools, as rmcp serves them.

use std::sync::Arc;

use anyhow::Result;
use repo_reader::Credentials;
use repo_reader_protocol::Catalog;
use repo_reader_protocol::mcp::{SERVER_INFO_KEY, TOOL_LIST_TTL_MS};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, MetaObject,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::calls::Calls;
use super::message;
use super::roots::ClientRoots;

#[derive(Clone)]
pub struct Handler(Arc<Shared>);

struct Shared {
    calls: Arc<Calls>,
    catalog: Catalog,
    tools: Vec<Tool>,
    config: ServerConfig,
    client_roots: Option<ClientRoots>,
}

impl Handler {
    pub fn new(calls: Arc<Calls>, catalog: Catalog, client_roots: Option<ClientRoots>) -> Result<Self> {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(serde_json::from_value(catalog.server_info())?)
            .with_instructions(catalog.instructions());
        Ok(Self(Arc::new(Shared {
            calls,
            tools: serde_json::from_value(catalog.mcp_tools())?,
            catalog,
            config,
            client_roots,
        })))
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

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        if let Some(roots) = &self.0.client_roots {
            roots.forget().await;
        }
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
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Shared { calls, catalog, client_roots, .. } = &*self.0;
        catalog.check_tool(&request.name).map_err(|message| ErrorData::invalid_params(message, None))?;
        // Over HTTP the guards say who the caller is. On standard streams it started the server.
        let credentials = match context.extensions.get::<http::request::Parts>() {
            Some(parts) => parts.extensions.get().cloned().unwrap_or(Credentials::Anonymous),
            None => Credentials::Operator,
        };
        let call = async {
            let service = match client_roots {
                Some(roots) => roots.service(&calls.service, &context.peer).await,
                None => calls.service.clone(),
            };
            let arguments = message::arguments(request.arguments.unwrap_or_default());
            calls.run(service, request.name.into_owned(), arguments, credentials).await
        };
        let answer = context.ct.run_until_cancelled(call).await;
        let shaped = catalog.tool_result(answer.ok_or_else(|| ErrorData::internal_error("Cancelled.", None))?);

        let mut result = CallToolResult::success(vec![ContentBlock::text(shaped.text)]);
        result.is_error = Some(shaped.is_error);
        result.structured_content = shaped.structured_content;
        Ok(result.with_meta(self.result_meta(&context)).into())
    }
}
