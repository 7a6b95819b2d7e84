//! Compiles a component to machine code ahead of time.

use std::{env, fs};

use anyhow::Result;
use wasmtime::{Config, Engine};

use crate::Builder;

/// Which CPUs of the target the code must run on. The builder's own CPU plays no part.
#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Cpu {
    /// All of them.
    Any,
    /// On x86-64, those with AVX2. Wasmtime refuses this code on the others. Elsewhere the file
    /// is empty, since there is nothing to gain.
    Recent,
}

impl Builder {
    /// Writes `OUT_DIR/<file_name>`, for `repo_reader::engine()` to load.
    pub fn precompile(&self, file_name: &str, component: &[u8], cpu: Cpu) -> Result<()> {
        let target = env::var("TARGET")?;
        let mut config = Config::new();
        // Naming the target turns off detection of the builder's CPU features.
        config.target(&target)?.epoch_interruption(true).generate_address_map(false);
        // Only a native debugger wants unwind tables, and registering them slows every start.
        config.native_unwind_info(target.contains("windows"));
        if cpu == Cpu::Recent {
            if !target.starts_with("x86_64") {
                return Ok(fs::write(self.out_dir.join(file_name), [])?);
            }
            // SAFETY: wasmtime checks these flags against the CPU before it runs the code.
            unsafe { config.cranelift_flag_enable("x86-64-v3").cranelift_flag_enable("has_avx") };
        }
        let engine = Engine::new(&config)?;
        // Even an empty component's code records wasmtime's version and every setting.
        let inputs = (component, engine.precompile_component(&wasm_encoder::Component::new().finish())?);
        let code = self.cached(inputs, || Ok(engine.precompile_component(component)?))?;
        Ok(fs::write(self.out_dir.join(file_name), code)?)
    }
}
