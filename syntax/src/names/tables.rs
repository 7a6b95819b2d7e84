//! What each language's kinds of node mean for names.
//!
//! A list is words parted by spaces. `kind.field` means that field of such a node.

use crate::usage::Modules;

/// How a language binds and looks up names.
pub struct Table {
    pub modules: Modules,
    /// Nodes to which a variable is local.
    pub scopes: &'static str,
    pub variables: &'static [Variable],
    /// What a function returns.
    pub results: &'static str,
    /// Lists of the types that a type inherits from.
    pub bases: &'static str,
    pub imports: &'static str,
    /// Names that only label an argument or a field.
    pub labels: &'static str,
    /// Keys of literals, which may be labels or may be uses.
    pub keys: &'static str,
    /// Words for the type around, or its instance.
    pub selves: &'static str,
    pub supers: &'static str,
    /// First words of imports from the standard library.
    pub standard: &'static str,
    pub has_implicit_self: bool,
    pub is_structural: bool,
    /// Whether a variable can hold a module, so that `x.f` may be a top-level function whatever `x` is.
    pub modules_are_values: bool,
    /// Whether a variable is local to all of its scope, also above the line that binds it.
    pub hoists: bool,
    /// Whether a variable can be given a value of another type.
    pub is_dynamic: bool,
    pub calls: Calls,
}

/// How a call differs from another use of a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Calls {
    /// It has brackets, and a function is a value like any other.
    Bracketed,
    /// It has brackets, and after a dot a name without them is a field.
    ApartFromFields,
    /// It has brackets, and any name without them is a variable or a type.
    ApartFromVariables,
    /// It needs none.
    Bare,
}

/// A node that binds variables.
pub struct Variable {
    pub node: &'static str,
    pub place: Place,
    /// The fields that hold its names, their type and their value. `*` is the whole node, `^type` is a field of its
    /// parent, and `:` and `=` are what follows that mark.
    pub fields: [&'static str; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// In the scope around it, or else in the type or the file.
    Declared,
    /// The same, and it is given each element of its value in turn.
    Element,
    /// In the function whose head it is in.
    Parameter,
    /// In the type around it.
    Field,
    /// It binds only fields, as `this.size = 0` does.
    Assigned,
}

use Place::{Assigned, Declared, Element, Field, Parameter};

const fn row(
    node: &'static str,
    place: Place,
    name: &'static str,
    r#type: &'static str,
    value: &'static str,
) -> Variable {
    Variable { node, place, fields: [name, r#type, value] }
}

/// For the language that a cargo feature brings. None if it has no code.
pub fn table(feature: &str) -> Option<&'static Table> {
    Some(match feature {
        "bash" => &BASH,
        "c" | "cpp" => &C,
        "csharp" => &CSHARP,
        "go" => &GO,
        "java" => &JAVA,
        "javascript" => &JAVASCRIPT,
        "kotlin" => &KOTLIN,
        "php" => &PHP,
        "python" => &PYTHON,
        "ruby" => &RUBY,
        "rust" => &RUST,
        "swift" => &SWIFT,
        _ => return None,
    })
}

const PLAIN: Table = Table {
    modules: Modules::Global,
    scopes: "",
    variables: &[],
    results: "",
    bases: "",
    imports: "",
    labels: "",
    keys: "",
    selves: "this",
    supers: "super",
    standard: "",
    has_implicit_self: false,
    is_structural: false,
    modules_are_values: false,
    hoists: false,
    is_dynamic: false,
    calls: Calls::Bracketed,
};

const PYTHON: Table = Table {
    modules: Modules::DottedFiles,
    scopes: "function_definition lambda list_comprehension set_comprehension dictionary_comprehension generator_expression",
    variables: &[
        row("parameters", Parameter, "*", "", ""),
        row("lambda_parameters", Parameter, "*", "", ""),
        row("typed_parameter", Parameter, "*", "type", ""),
        row("default_parameter", Parameter, "name", "", ""),
        row("typed_default_parameter", Parameter, "name", "type", ""),
        row("assignment", Declared, "left", "type", "right"),
        row("named_expression", Declared, "name", "", "value"),
        row("as_pattern", Declared, "alias", "", "*"),
        row("for_statement", Element, "left", "", "right"),
        row("for_in_clause", Element, "left", "", "right"),
    ],
    results: "function_definition.return_type",
    bases: "class_definition.superclasses",
    imports: "import_statement import_from_statement",
    labels: "keyword_argument.name",
    selves: "self cls Self",
    is_structural: true,
    modules_are_values: true,
    hoists: true,
    is_dynamic: true,
    ..PLAIN
};

const JAVASCRIPT: Table = Table {
    modules: Modules::QuotedFiles,
    scopes: "statement_block arrow_function function_declaration function_expression generator_function \
        generator_function_declaration method_definition for_statement for_in_statement catch_clause",
    variables: &[
        row("formal_parameters", Parameter, "*", "", ""),
        row("required_parameter", Parameter, "pattern", "type", ""),
        row("optional_parameter", Parameter, "pattern", "type", ""),
        row("arrow_function", Parameter, "parameter", "", ""),
        row("catch_clause", Parameter, "parameter", "", ""),
        row("variable_declarator", Declared, "name", "type", "value"),
        row("for_in_statement", Element, "left", "", "right"),
        row("field_definition", Field, "property", "", "value"),
        row("public_field_definition", Field, "name", "type", "value"),
        row("property_signature", Field, "name", "type", ""),
        row("enum_assignment", Field, "name", "", ""),
        row("type_alias_declaration", Declared, "name", "value", ""),
        row("assignment_expression", Assigned, "left", "", "right"),
    ],
    results: "function_declaration.return_type function_signature.return_type function_expression.return_type \
        arrow_function.return_type method_definition.return_type method_signature.return_type \
        abstract_method_signature.return_type",
    bases: "class_heritage extends_type_clause",
    imports: "import_statement export_statement",
    labels: "jsx_attribute.0",
    keys: "pair.key enum_body.name",
    standard: "node",
    is_structural: true,
    modules_are_values: true,
    hoists: true,
    is_dynamic: true,
    ..PLAIN
};

const RUST: Table = Table {
    modules: Modules::Crates,
    scopes: "block function_item closure_expression match_arm if_expression while_expression for_expression",
    variables: &[
        row("parameter", Parameter, "pattern", "type", ""),
        row("closure_parameters", Parameter, "*", "", ""),
        row("let_declaration", Declared, "pattern", "type", "value"),
        row("let_condition", Declared, "pattern", "", "value"),
        row("match_arm", Declared, "pattern", "", ""),
        row("for_expression", Element, "pattern", "", "value"),
        row("const_item", Declared, "name", "type", ""),
        row("static_item", Declared, "name", "type", ""),
        row("type_item", Declared, "name", "type", ""),
        row("field_declaration", Field, "name", "type", ""),
        row("enum_variant", Field, "name", "", ""),
    ],
    results: "function_item.return_type function_signature_item.return_type",
    bases: "impl_item.trait trait_item.bounds",
    imports: "use_declaration",
    labels: "field_initializer.field field_pattern.name type_binding.name",
    selves: "self Self",
    supers: "",
    standard: "std core alloc",
    calls: Calls::ApartFromFields,
    ..PLAIN
};

const GO: Table = Table {
    modules: Modules::Directories,
    scopes: "block function_declaration method_declaration func_literal if_statement for_statement \
        expression_switch_statement type_switch_statement expression_case type_case communication_case",
    variables: &[
        row("parameter_declaration", Parameter, "name", "type", ""),
        row("variadic_parameter_declaration", Parameter, "name", "", ""),
        row("short_var_declaration", Declared, "left", "", "right"),
        row("var_spec", Declared, "name", "type", "value"),
        row("const_spec", Declared, "name", "type", ""),
        row("type_alias", Declared, "name", "type", ""),
        row("type_switch_statement", Declared, "alias", "", ""),
        row("range_clause", Element, "left", "", "right"),
        row("field_declaration", Field, "name", "type", ""),
    ],
    results: "function_declaration.result method_declaration.result method_elem.result",
    bases: "type_elem",
    imports: "import_spec",
    labels: "package_clause.0",
    keys: "keyed_element.key",
    selves: "",
    supers: "",
    is_structural: true,
    ..PLAIN
};

const JAVA: Table = Table {
    modules: Modules::Packages,
    scopes: "block constructor_body method_declaration constructor_declaration lambda_expression for_statement \
        enhanced_for_statement catch_clause try_with_resources_statement switch_block",
    variables: &[
        row("formal_parameter", Parameter, "name", "type", ""),
        row("catch_formal_parameter", Parameter, "name", "*", ""),
        row("lambda_expression", Parameter, "parameters", "", ""),
        row("variable_declarator", Declared, "name", "^type", "value"),
        row("enhanced_for_statement", Element, "name", "type", "value"),
        row("resource", Declared, "name", "type", "value"),
        row("instanceof_expression", Declared, "name", "right", ""),
        row("enum_constant", Field, "name", "", ""),
    ],
    results: "method_declaration.type",
    bases: "superclass super_interfaces extends_interfaces",
    imports: "import_declaration",
    labels: "package_declaration",
    standard: "java javax",
    has_implicit_self: true,
    calls: Calls::ApartFromVariables,
    ..PLAIN
};

const KOTLIN: Table = Table {
    modules: Modules::Packages,
    scopes: "block function_declaration lambda_literal anonymous_function for_statement secondary_constructor",
    variables: &[
        row("parameter", Parameter, "*", ":", ""),
        row("class_parameter", Field, "*", ":", ""),
        row("lambda_parameters", Parameter, "*", "", ""),
        row("property_declaration", Declared, "*", ":", "="),
    ],
    results: "function_declaration.user_type function_declaration.nullable_type",
    bases: "delegation_specifiers",
    imports: "import",
    labels: "package_header",
    standard: "java javax kotlin",
    has_implicit_self: true,
    // An extension function is defined at the top, and called on a value.
    modules_are_values: true,
    ..PLAIN
};

const C: Table = Table {
    scopes: "compound_statement function_definition lambda_expression for_statement for_range_loop",
    variables: &[
        row("parameter_declaration", Parameter, "declarator", "type", ""),
        row("optional_parameter_declaration", Parameter, "declarator", "type", ""),
        row("declaration", Declared, "declarator", "type", ""),
        row("init_declarator", Declared, "declarator", "^type", "value"),
        row("for_range_loop", Element, "declarator", "type", "right"),
        row("field_declaration", Field, "declarator", "type", ""),
    ],
    results: "function_definition.type",
    bases: "base_class_clause",
    imports: "using_declaration",
    supers: "",
    standard: "std",
    has_implicit_self: true,
    ..PLAIN
};

const CSHARP: Table = Table {
    scopes: "block method_declaration constructor_declaration local_function_statement lambda_expression \
        for_statement foreach_statement",
    variables: &[
        row("parameter", Parameter, "name", "type", ""),
        row("lambda_expression", Parameter, "parameters", "", ""),
        row("variable_declarator", Declared, "name", "^type", "="),
        row("foreach_statement", Element, "left", "type", "right"),
        row("declaration_pattern", Declared, "name", "type", ""),
    ],
    results: "method_declaration.returns property_declaration.type local_function_statement.type",
    bases: "base_list",
    imports: "using_directive",
    labels: "argument.name",
    supers: "base",
    standard: "System",
    has_implicit_self: true,
    ..PLAIN
};

const PHP: Table = Table {
    scopes: "function_definition method_declaration anonymous_function arrow_function",
    variables: &[
        row("simple_parameter", Parameter, "name", "type", ""),
        row("property_promotion_parameter", Parameter, "name", "type", ""),
        row("property_element", Field, "name", "^type", ""),
        row("assignment_expression", Declared, "left", "", "right"),
    ],
    results: "function_definition.return_type method_declaration.return_type",
    bases: "base_clause class_interface_clause use_declaration",
    imports: "namespace_use_declaration",
    labels: "argument.name",
    selves: "$this self static",
    supers: "parent",
    is_dynamic: true,
    ..PLAIN
};

const SWIFT: Table = Table {
    scopes: "function_declaration init_declaration lambda_literal computed_property for_statement",
    variables: &[
        row("parameter", Parameter, "name", ":", ""),
        row("lambda_parameter", Parameter, "name", ":", ""),
        row("property_declaration", Declared, "name", ":", "value"),
    ],
    results: "function_declaration.return_type",
    bases: "inheritance_specifier",
    labels: "value_argument.name parameter.external_name",
    selves: "self Self",
    has_implicit_self: true,
    ..PLAIN
};

const RUBY: Table = Table {
    scopes: "method singleton_method block do_block lambda",
    variables: &[
        row("method_parameters", Parameter, "*", "", ""),
        row("block_parameters", Parameter, "*", "", ""),
        row("lambda_parameters", Parameter, "*", "", ""),
        row("optional_parameter", Parameter, "name", "", ""),
        row("keyword_parameter", Parameter, "name", "", ""),
        row("assignment", Declared, "left", "", "right"),
    ],
    bases: "superclass",
    keys: "pair.key",
    selves: "self",
    has_implicit_self: true,
    is_structural: true,
    modules_are_values: true,
    is_dynamic: true,
    calls: Calls::Bare,
    ..PLAIN
};

const BASH: Table = Table { selves: "", supers: "", calls: Calls::Bare, ..PLAIN };

pub fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

impl Modules {
    pub(super) fn of_file(self, path: &str, package: Option<&str>) -> Vec<String> {
        let mut parts = Vec::from_iter(path.split('/').map(str::to_owned));
        let name = parts.pop().unwrap_or_default();
        match self {
            Self::Global => Vec::new(),
            Self::Packages => package.into_iter().flat_map(|name| name.split('.')).map(str::to_owned).collect(),
            Self::Directories => parts,
            Self::QuotedFiles | Self::DottedFiles | Self::Crates => {
                parts.extend(self.module_name(&name).map(str::to_owned));
                parts
            }
        }
    }

    /// A file's name without its extension. None if the file stands for its directory.
    pub(super) fn module_name(self, file: &str) -> Option<&str> {
        const EXTENSIONS: &str = "py pyi pyw rs js jsx mjs cjs ts tsx mts cts";
        let stem = file.rsplit_once('.').filter(|(_, last)| is_among(EXTENSIONS, last)).map_or(file, |(stem, _)| stem);
        let stem = stem.strip_suffix(".d").unwrap_or(stem);
        let unnamed = match self {
            Self::QuotedFiles => "index",
            Self::DottedFiles => "__init__",
            _ => "lib main mod",
        };
        (!is_among(unnamed, stem)).then_some(stem)
    }
}
